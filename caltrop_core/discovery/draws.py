"""Keeps a confirmation's prompts and seeds apart from all others that the search has ever used."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice
from typing import TypeVar

from caltrop_core.identity import identify
from caltrop_core.store.tables import Rows

PROMPT, SEED = "prompt", "seed"
T = TypeVar("T")
Item = tuple[str, str]


@dataclass
class Draws:
    """One stage's. Screening stages share theirs with each other, and a confirmation with nothing."""

    barred: set[Item] = field(default_factory=set)
    # Of a confirmation that has begun: all that it may take.
    fixed: set[Item] = field(default_factory=set)
    taken: set[Item] = field(default_factory=set)

    @classmethod
    def of(cls, ledger: Rows, study: str, *, confirms: bool) -> "Draws":
        """`ledger` has the search's rows of the table `search_draws`."""
        others = (row for row in ledger if row["study"] != study and (confirms or row["confirms"]))
        own = (row for row in ledger if row["study"] == study and confirms)
        return cls(*({(row["kind"], row["item"]) for row in rows} for rows in (others, own)))

    def _take(self, kind: str, items: Iterable[T], limit: int | None, name: Callable[[T], str]) -> list[T]:
        def is_free(item: T) -> bool:
            return (kind, name(item)) in self.fixed if self.fixed else (kind, name(item)) not in self.barred

        chosen = list(islice(filter(is_free, items), limit))
        self.taken.update((kind, name(item)) for item in chosen)
        return chosen

    def prompts(self, items: Iterable[T], limit: int | None, text: Callable[[T], str]) -> list[T]:
        return self._take(PROMPT, items, limit, lambda item: identify(text(item)))

    def seeds(self, wanted: Sequence[int]) -> list[int]:
        """As many as are wanted. One that is used up gives way to the least that is not."""
        begun = sorted(int(item) for kind, item in self.fixed if kind == SEED)
        spare = (seed for seed in count() if seed not in wanted)
        return self._take(SEED, begun or chain(wanted, spare), len(wanted), str)
