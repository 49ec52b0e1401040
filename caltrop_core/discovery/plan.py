"""How large a search can get, and what that can cost. Calls no model."""

import math
from dataclasses import dataclass

from caltrop_core.discovery.funnel import checked_sizes
from caltrop_core.discovery.search import LoadedSearch
from caltrop_core.discovery.settings import SearchSource
from caltrop_core.discovery.sizes import UNITS
from caltrop_core.discovery.stage import label_of
from caltrop_core.store.tables import Rows


@dataclass(frozen=True)
class SearchPlan:
    """From an empty store, with every stage full and every reply at its token limit."""

    search: str
    candidates: list[str]
    stages: Rows
    total: dict[str, float | None]
    # Of confirming every candidate instead.
    in_full: dict[str, float | None]


def _shown(amounts: dict[str, float]) -> dict[str, float | None]:
    return {
        unit: None if math.isnan(amount) else round(amount, 2 if unit == "dollars" else None)
        for unit, amount in amounts.items()
        if unit != "effort"
    }


def plan_search(source: SearchSource) -> SearchPlan:
    sizes = checked_sizes(search := LoadedSearch(source))
    return SearchPlan(
        search=search.name,
        candidates=[each.name for each in search.candidates],
        stages=[
            {"stage": label_of(size.stage, size.round), "candidates": size.candidates}
            | _shown({unit: size.of(unit) for unit in UNITS})
            for size in sizes
        ],
        total=_shown({unit: sum(size.of(unit) for size in sizes) for unit in UNITS}),
        in_full=_shown({unit: sizes[-1].of(unit, sum(search.rounds)) for unit in UNITS}),
    )
