"""A key's variants for all the cells or choices of a design, drawn once however many tests ask."""

from collections.abc import Callable, Collection, Mapping, Sequence
from operator import getitem
from typing import Any

from caltrop_core.marks.key import Key


class Draws:
    def __init__(self, purpose: str, sizes: Mapping[str, int], telling: Collection[str]) -> None:
        """`sizes` has each one's number of variants. An unmarked answer seldom shows those of `telling`."""
        self._purpose, self.sizes, self.telling = purpose, sizes, telling
        self._known: dict[tuple[str, str | None], bytes] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Marks are sent to workers, which must learn nothing of a key."""
        return Draws, (self._purpose, self.sizes, self.telling)

    def of(self, key: Key) -> bytes:
        """The places of its variants, in the order of `sizes`."""
        if (drawn := self._known.get(names := key.names)) is None:
            drawn = bytes(key.draw(self._purpose, name, size) for name, size in self.sizes.items())
            self._known[names] = drawn
        return drawn

    def adder(self, rows: Mapping[str, Sequence[int]]) -> Callable[[Key], int]:
        """Adds up what `rows` give a key's variants."""
        table = [rows.get(name, [0] * size) for name, size in self.sizes.items()]
        return lambda key: sum(map(getitem, table, self.of(key)))

    def leads(self, rows: Mapping[str, Sequence[int]]) -> Callable[[Key], int]:
        """Counts the rows in which no variant has more than the key's."""
        return self.adder({name: [int(n == max(row)) for n in row] for name, row in rows.items()})
