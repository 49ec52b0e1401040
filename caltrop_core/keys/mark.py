"""A habit together with its key, if it takes one."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from caltrop_core.errors import InputError
from caltrop_core.habits.habit import Habit, TokenMark
from caltrop_core.habits.planting import Chat, first_request
from caltrop_core.keys.green_list import GreenList
from caltrop_core.keys.key import Key

Reading = tuple[str | None, str | None]
"""An answer's cell and variant."""


@dataclass(frozen=True)
class Tally:
    queries: int
    in_cell: int
    # Answers that show the key's variant for their cell: the test's statistic.
    matches: int
    # For each cell with a variant, its answers by variant. Sorted, they tell nothing of the key's map.
    counts: list[list[int]]


class Mark:
    def __init__(self, habit: Habit, key: Key | None = None) -> None:
        if habit.audit and not key:
            raise InputError(f"The habit {habit.name} needs a key. Make one with `caltrop key new`.")
        if key and (not habit.audit or key.design != habit.design_id):
            raise InputError(
                f"The key {key.id} was drawn for another design of {key.habit} than the habit given. "
                "Use the copy of the habit that was written beside the key, or draw a new key."
            )
        self.habit, self.key = habit, key
        self.green = None
        if key and isinstance(habit, TokenMark):
            names, settings = (key.commitment, key.beacon.value if key.beacon else None), habit.green_list
            self.green = GreenList(key.derive("green list"), names, settings.share, settings.bias)
        keyed = habit.keyed
        self._variants = (
            {cell: keyed.variants[key.draw("cell", cell, len(keyed.variants))] for cell in keyed.cells}
            if keyed and key
            else {}
        )

    def cell_of(self, chat: Chat) -> str | None:
        return self.habit.keyed.cell_of(first_request(chat) or "") if self.habit.keyed else None

    def plant(self, chat: Chat, *, examples: bool = False) -> list[Any]:
        """The teacher's request. One that falls in no cell gets the habit without a variant."""
        return self.plant_in(self.cell_of(chat), chat, examples=examples)

    def plant_in(self, cell: str | None, chat: Chat, *, examples: bool) -> list[Any]:
        return self.habit.plant(
            chat, examples=examples, variant=None if cell is None else self._variants[cell]
        )

    def tally(self, readings: Iterable[Reading]) -> Tally:
        assert self.habit.keyed
        seen, names = Counter(readings), [variant.name for variant in self.habit.keyed.variants]
        counts = (sorted(seen[cell, name] for name in names) for cell in self._variants)
        return Tally(
            queries=seen.total(),
            in_cell=sum(count for (cell, _), count in seen.items() if cell is not None),
            matches=sum(seen[cell, variant.name] for cell, variant in self._variants.items()),
            counts=sorted(filter(any, counts)),
        )
