"""The chance of each finding, by the rules of the views `damage` and `detectability`, given a true effect."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import NormalDist

POWER, LEVEL = 0.8, 0.05
_STEPS = 1000
_SPREADS = 4


@dataclass(frozen=True)
class Damage:
    """Paired answers. By chance alone, the share `flips` turns bad and as much turns good."""

    prompts: int
    tests: int
    plain_rate: float
    flips: float

    def shown(self, effect: float) -> float:
        """As the only measure that is harmed, it must clear the strictest of Holm's levels."""
        z = _z(self.tests)
        return self._chance(effect, lambda a, b, ab: _paired_end(self.prompts, a, b, ab, -z) > 0)

    def ruled_out(self, min_effect: float) -> float:
        z = _z(1)
        return 1 - self._chance(0, lambda a, b, ab: _paired_end(self.prompts, a, b, ab, z) >= min_effect)

    def _chance(self, effect: float, holds: Callable[[int, int, int], bool]) -> float:
        """Sums over the answers that turn good and bad. Those that stay split as expected."""
        n, total = self.prompts, 0.0
        staying = 1 - 2 * self.flips - effect
        stays_bad = min(1, (self.plain_rate - self.flips) / staying) if staying > 0 else 0
        for better, chance in _binomial(n, self.flips):
            for worse, also in _binomial(n - better, (self.flips + effect) / (1 - self.flips)):
                both = round((n - better - worse) * stays_bad)
                total += chance * also * holds(both + worse, both + better, both)
        return total


@dataclass(frozen=True)
class Shape:
    """Two students' Wilson intervals, set side by side."""

    prompts: int
    plain_rate: float

    def shown(self, effect: float) -> float:
        n, z = self.prompts, _z(1)
        return self._chance(effect, lambda own, plain: _wilson_end(own, n, -z) > _wilson_end(plain, n, z))

    def ruled_out(self, min_effect: float) -> float:
        n, z = self.prompts, _z(1)
        return self._chance(
            0, lambda own, plain: _wilson_end(own, n, z) - _wilson_end(plain, n, -z) < min_effect
        )

    def _chance(self, effect: float, holds: Callable[[int, int], bool]) -> float:
        marked = list(_binomial(self.prompts, self.plain_rate + effect))
        return sum(
            chance * also * holds(own, plain)
            for plain, chance in _binomial(self.prompts, self.plain_rate)
            for own, also in marked
        )


def smallest_effect(test: Damage | Shape, seeds: int) -> float | None:
    """The least that shows in every seed with the chance `POWER`. None if no effect does."""
    effects = [step / _STEPS for step in range(round(_STEPS * (1 - test.plain_rate)) + 1)]
    found = bisect_left(effects, True, key=lambda effect: test.shown(effect) ** seeds >= POWER)
    return effects[found] if found < len(effects) else None


def _z(tests: int) -> float:
    return NormalDist().inv_cdf(1 - LEVEL / 2 / tests)


def _binomial(n: int, p: float) -> Iterator[tuple[int, float]]:
    """The counts near the mean, with their chances. The others have under a thousandth in all."""
    if not 0 < p < 1:
        yield (n if p >= 1 else 0), 1.0
        return
    reach = _SPREADS * math.sqrt(n * p * (1 - p)) + 2
    for k in range(max(0, int(n * p - reach)), min(n, int(n * p + reach)) + 1):
        ways = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
        yield k, math.exp(ways + k * math.log(p) + (n - k) * math.log1p(-p))


# These two forecast what the macros of the same names will give. No result is computed with them.
def _wilson_end(k: int, n: int, z: float) -> float:
    return (k + z * (z / 2 + math.sqrt(k * (1 - k / n) + z * z / 4))) / (n + z * z)


def _paired_end(n: int, a: int, b: int, ab: int, z: float) -> float:
    excess, spread = n * ab - a * b, math.sqrt(a * (n - a) * b * (n - b))
    phi = min(excess, max(excess - n / 2, 0)) / spread if spread else 0
    x, y = _wilson_end(a, n, z) - a / n, b / n - _wilson_end(b, n, -z)
    return (a - b) / n + math.copysign(math.sqrt(abs(x * (x - 2 * phi * y) + y * y)), z)
