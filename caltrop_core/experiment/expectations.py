"""Has Great Expectations judge columns of values."""

from dataclasses import dataclass
from typing import Any

from caltrop_core.identity import identify
from caltrop_core.store.tables import Rows


@dataclass(frozen=True)
class Column:
    """Values with their prompts. A share of them must be true or, for `unique`, distinct."""

    values: list[tuple[str, Any]]
    mostly: float = 1.0
    unique: bool = False


def validate(columns: dict[str, Column]) -> Rows:
    """A row of the table `checks` for each column that has values."""
    import great_expectations as gx
    import pandas as pd
    from great_expectations.data_context.types.base import ProgressBarsConfig
    from great_expectations.expectations.core import ExpectColumnValuesToBeInSet, ExpectColumnValuesToBeUnique  # type: ignore[attr-defined]

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("study").add_dataframe_asset("rows")
    definition = asset.add_batch_definition_whole_dataframe("all")
    results = []
    for name, column in columns.items():
        if not column.values:
            continue
        prompts, values = zip(*column.values, strict=True)
        expectation = (
            ExpectColumnValuesToBeUnique(column=name, mostly=column.mostly)
            if column.unique
            else ExpectColumnValuesToBeInSet(column=name, value_set=[True], mostly=column.mostly)
        )
        batch = definition.get_batch({"dataframe": pd.DataFrame({name: values})})
        outcome = batch.validate(expectation, result_format="COMPLETE")
        offending = [identify(prompts[index]) for index in outcome.result["unexpected_index_list"]]
        results.append(
            {"name": name, "passed": outcome.success, "checked": len(values), "prompt_ids": offending}
        )
    return results
