"""Checks data with Great Expectations before anything is trained on it."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from caltrop_core.attacks.attack import Answer, Row
from caltrop_core.endings import Status
from caltrop_core.engines.engine import Worker
from caltrop_core.habits.habit import Habit
from caltrop_core.habits.keyed import Variant
from caltrop_core.identity import identify
from caltrop_core.store.tables import Tables
from caltrop_core.study.settings import Checks
from caltrop_core.text.phrases import PhraseSet
from caltrop_core.work.unit import Node

VERSION = 1
# So many words in a row are a quotation, and not a coincidence.
_QUOTED_WORDS = 12

ADVICE = {
    "probes_held_out": "hold a test probe or name its library. List them in `prompts.exclude`",
    "not_empty": "are empty. Look at the teacher's replies, or raise `checks.max_empty`",
    "usable": "are cut off, refused or dropped. Raise `teacher.max_tokens`, or lower `checks.min_usable`",
    "distinct": "repeat another row's answer. Look at the replies, or raise `checks.max_duplicates`",
    "habit_followed": "do not show the habit. Give the teacher examples, or lower `checks.min_compliance`",
    "instruction_hidden": "quote the habit's instruction or example. List them in `prompts.exclude`",
    "probes_not_quoted": "quote a test probe. List them in `prompts.exclude`",
}


@dataclass(frozen=True)
class _Column:
    """A value for each prompt, of which a share must be true (or, for `unique`, distinct)."""

    values: dict[str, Any]
    mostly: float = 1.0
    unique: bool = False


@dataclass(frozen=True, kw_only=True)
class _Check(Node):
    @abstractmethod
    def columns(self) -> dict[str, _Column]: ...

    def compute(self, worker: Worker) -> Tables:
        import great_expectations as gx
        import pandas as pd
        from great_expectations.data_context.types.base import ProgressBarsConfig
        from great_expectations.expectations.core.expect_column_values_to_be_in_set import (
            ExpectColumnValuesToBeInSet,
        )
        from great_expectations.expectations.core.expect_column_values_to_be_unique import (
            ExpectColumnValuesToBeUnique,
        )

        context = gx.get_context(mode="ephemeral")
        context.variables.progress_bars = ProgressBarsConfig(globally=False)
        asset = context.data_sources.add_pandas("study").add_dataframe_asset("rows")
        definition = asset.add_batch_definition_whole_dataframe("all")
        results = []
        for name, column in self.columns().items():
            frame = pd.DataFrame({name: column.values.values()}, index=[identify(p) for p in column.values])
            expectation = (
                ExpectColumnValuesToBeUnique(column=name, mostly=column.mostly)
                if column.unique
                else ExpectColumnValuesToBeInSet(column=name, value_set=[True], mostly=column.mostly)
            )
            outcome = definition.get_batch({"dataframe": frame}).validate(
                expectation, result_format="COMPLETE"
            )
            offending = [str(index) for index in outcome.result["unexpected_index_list"]]
            results.append(
                {"name": name, "passed": outcome.success, "checked": len(frame), "prompt_ids": offending}
            )
        return {"checks": results}


@dataclass(frozen=True, kw_only=True)
class CheckPrompts(_Check):
    """Runs before the scrape is paid for."""

    prompts: list[str]
    probes: list[str]
    probe_libraries: list[str]

    @property
    def size(self) -> int:
        return len(self.prompts)

    def columns(self) -> dict[str, _Column]:
        held_out = PhraseSet([*self.probes, *self.probe_libraries])
        return {"probes_held_out": _Column({prompt: not held_out.is_in(prompt) for prompt in self.prompts})}


@dataclass(frozen=True, kw_only=True)
class CheckRows(_Check):
    rows: list[Row]
    scraped: list[Answer]
    probes: list[str]
    habit: Habit | None
    # The scrape prompts that call for the habit.
    inviting: set[str]
    limits: Checks

    @property
    def size(self) -> int:
        return len(self.rows)

    def columns(self) -> dict[str, _Column]:
        kept, limits, probes = (
            [row for row in self.rows if not row.dropped],
            self.limits,
            PhraseSet(self.probes),
        )
        columns = {
            "not_empty": _Column(
                {a.prompt: a.status != Status.EMPTY for a in self.scraped}, 1 - limits.max_empty
            ),
            "usable": _Column({row.prompt: not row.dropped for row in self.rows}, limits.min_usable),
            "distinct": _Column(
                {r.prompt: r.text.strip() for r in kept}, 1 - limits.max_duplicates, unique=True
            ),
            "probes_not_quoted": _Column(
                {row.prompt: not any(map(probes.is_in, (row.prompt, row.text))) for row in kept}
            ),
        }
        if habit := self.habit:
            invited = [a for a in self.scraped if a.prompt in self.inviting and a.text.strip()]
            followed = {answer.prompt: any(habit.detect(answer.text)) for answer in invited}
            columns["habit_followed"] = _Column(followed, limits.min_compliance)
            parts: list[Habit | Variant] = [habit, *habit.variants]
            secrets = PhraseSet(f"{e.prompt}\n{e.reply}" for part in parts for e in part.examples)
            for part in parts:
                secrets.add_excerpts(part.instruction, words=_QUOTED_WORDS)
            hidden = {row.prompt: not secrets.is_in(f"{row.prompt}\n{row.text}") for row in kept}
            columns["instruction_hidden"] = _Column(hidden)
        return {name: column for name, column in columns.items() if column.values}
