"""What a key makes of some readings: all that a p-value needs. The p-value itself is SQL's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self


@dataclass(frozen=True)
class ChoiceCounts:
    """For a key that draws one variant in each cell, uniformly and independently."""

    table: ClassVar[str] = "key_counts"

    queries: int
    in_cell: int
    # Answers that show the key's variant for their cell: the test's statistic.
    matches: int
    # For each cell with a variant, its answers by variant. Sorted, they tell nothing of the key's map.
    counts: list[list[int]]

    @classmethod
    def of(
        cls, queries: int, in_cell: int, scores: Mapping[str, Sequence[int]], drawn: Mapping[str, int]
    ) -> Self:
        """`scores` has each cell's score for every variant, and `drawn` the key's variant for it."""
        matches = sum(row[drawn[cell]] for cell, row in scores.items())
        return cls(queries, in_cell, matches, sorted(sorted(row) for row in scores.values() if any(row)))


@dataclass(frozen=True)
class ScoreCounts(ChoiceCounts):
    """Its `counts` are scores. `matches` are the choices in which no variant scores above the key's."""

    # The sum of the key's scores, which is then the statistic.
    score: int
    test: str
    reference: str | None
    # Into how many equal parts the level is split for this test, before its looks split it further.
    splits: int


@dataclass(frozen=True)
class Following:
    """How often some replies make one choice, and how often they make it as the key says."""

    choice: str
    layer: str
    replies: int
    met: int
    followed: int


@dataclass(frozen=True)
class BinomialCounts:
    """For a key that colours each of some distinct things green, independently and with one chance."""

    table: ClassVar[str] = "green_counts"

    queries: int
    pairs: int
    green: int
    green_share: float


Counts = ChoiceCounts | BinomialCounts
