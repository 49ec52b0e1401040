"""How much of a data set one key marked.

A marked row shows several of the key's variants, and an unmarked one now and then shows one by chance. So
rows are counted that show at least one, two and three. Decoys, which are keys made of the wrong variants, say
how many chance gives, and the owner says how many of their own marked replies would count. Each of the three
counts bounds the share, and the interval is where they agree.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from caltrop_core.audit.statistics import joint_interval
from caltrop_core.marks.draws import Draws
from caltrop_core.marks.key import Key

if TYPE_CHECKING:
    from numpy.typing import NDArray

AT_LEAST = (1, 2, 3)
DECOYS = 199
# Of the decoys in order, the ends of the middle 98% and the median.
_RANKS = (1, DECOYS // 2, DECOYS - 2)
# The key may hold the very variant that is commonest by nature, which no decoy then has.
_CHANCE_MARGIN = 2
# A bare figure does not say how many replies it rests on, so it is trusted as far as this many.
_FIGURE_ROWS = 100
# For some rows, the numbers of the variants that they show, and where each row's begin.
Sightings = tuple["NDArray[Any]", "NDArray[Any]"]


@dataclass(frozen=True)
class Compliance:
    """How many of the owner's own marked replies show at least one of the key's variants."""

    rate: float
    # If that is from a sample: its size, and its rows that show at least one, two and three.
    rows: int = 0
    carrying: tuple[int, ...] = ()

    @property
    def is_possible(self) -> bool:
        is_whole = len(self.carrying) == len(AT_LEAST) * bool(self.rows)
        return is_whole and 0 < self.rate <= 1 and all(0 <= n <= self.rows < 2**31 for n in self.carrying)

    def bounds(self, place: int) -> tuple[float, float, float]:
        """The rate for `AT_LEAST[place]`, with its ends. A figure alone only caps the later ones."""
        if self.rows:
            return joint_interval(self.carrying[place], self.rows)
        _, low, high = joint_interval(round(self.rate * _FIGURE_ROWS), _FIGURE_ROWS)
        return self.rate, 0.0 if place else low, high


@dataclass(frozen=True)
class Share:
    estimate: float
    low: float
    # None if the other two are only lower bounds.
    high: float | None
    # Rows that show at least one, two and three of the key's variants, and of the median decoy's.
    carrying: tuple[int, ...]
    by_chance: tuple[int, ...]


def carrying(sightings: Iterable[Sightings], draws: Draws, key: Key) -> list[list[int]]:
    """For each of `AT_LEAST`, the rows that show so many variants: of the key, then of each decoy."""
    import numpy as np

    parts = []
    for (name, size), own in zip(draws.sizes.items(), draws.of(key), strict=True):
        # A replay must get the same decoys from any release of numpy.
        steps = np.frombuffer(hashlib.shake_128(name.encode()).digest(2 * DECOYS), "<u2") % (size - 1)
        parts.append(np.arange(size)[:, None] == np.append(own, (own + 1 + steps) % size))
    holds, counts = np.concatenate(parts), np.zeros((len(AT_LEAST), 1 + DECOYS), np.int64)
    for numbers, starts in sightings:
        shown = np.add.reduceat(holds[numbers], starts, dtype=np.uint16)
        counts += [(shown >= least).sum(axis=0) for least in AT_LEAST]
    return list(counts.tolist())


def share_of(counts: Sequence[Sequence[int]], rows: int, compliance: Compliance | None) -> Share:
    """`counts` are those of `carrying`."""
    floors, ceilings, clear, medians = [], [1.0], [], []
    for place, (own, *decoys) in enumerate(counts):
        rate, low, high = joint_interval(own, rows)
        fewest, median, most = (sorted(decoys)[rank] / rows for rank in _RANKS)
        kept, kept_low, kept_high = compliance.bounds(place) if compliance else (1.0, 0.0, 1.0)
        medians.append(round(median * rows))
        if kept > median:
            estimate = (rate - median) / (kept - median if compliance else 1)
            floors.append(((low - _CHANCE_MARGIN * most) / kept_high, estimate))
            # The first count that chance hardly blurs leaves out the fewest marked rows.
            clear += [estimate] * (most - fewest < rate / 10)
        if kept_low > fewest:
            ceilings.append((high - fewest) / (kept_low - fewest))
    (least, estimate), top = max(floors, default=(0.0, 0.0)), min(ceilings)
    # Rows that contradict the owner's figure are not the kind of reply that it describes.
    if compliance and not (floors and least <= top):
        return share_of(counts, rows, None)
    least, estimate = max(0.0, least), clear[0] if clear else estimate
    shown = tuple(own for own, *_ in counts)
    return Share(min(max(estimate, least), top), least, top if compliance else None, shown, tuple(medians))
