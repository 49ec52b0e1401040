"""Turns what a suspect showed of a choice into a whole score for each variant. Keys commit to these rules.

A score is the logarithm of how much likelier the sight is if that variant is the key's. So a choice of
sixteen variants can say more than one of two, and no choice gains by showing in every answer.
"""

import math
from collections.abc import Sequence
from statistics import fmean

# Whole scores for each nat. More would only make the exact distribution slower.
_STEPS = 3
# The odds that a marked student has learned a choice well enough to favour the key's variant.
_ODDS_LEARNED = 4


def _scores(shares: Sequence[float]) -> list[int]:
    raw = [math.log1p(_ODDS_LEARNED * len(shares) * share) for share in shares]
    return [round(_STEPS * (score - min(raw))) for score in raw]


def of_counts(counts: Sequence[float]) -> list[int]:
    """A variant that a model writes by nature must not hide a rarer one that it learned."""
    weights = [math.sqrt(count) for count in counts]
    return _scores([weight / (sum(weights) + 0.5) for weight in weights])


def of_likelihoods(rows: Sequence[Sequence[float]]) -> list[int]:
    """Each row has every variant's log-probability after one opening, less a reference's if there is one."""
    means = [fmean(column) for column in zip(*rows, strict=True)]
    weights = [math.exp(mean - max(means)) for mean in means]
    return _scores([weight / sum(weights) for weight in weights])
