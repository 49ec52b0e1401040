"""Learns a detector from a teacher's marked and plain replies to the same prompts."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from caltrop_core.detectors.decoys import decoys
from caltrop_core.detectors.features import features, tokens_in
from caltrop_core.detectors.learned import Learned, Weights
from caltrop_core.detectors.wording import OPENING_CHARS

_DECOYS, _MOST_FEATURES = 400, 300
# A feature must be in this many marked replies, and in this share of them, and so many times rarer without.
_LEAST_COUNT, _LEAST_SHARE, _LEAST_RATIO = 4, 0.2, 4
_DROPPED, _PENALTY = 0.5, 1 / 300
# The least log-odds at which it fires, and the unit of weights.
_MARGIN, _UNIT = 1.0, 0.01
_MOSTLY = 0.9


class Pair(NamedTuple):
    prompt: str
    # The parts of each reply in which the habit is looked for.
    marked: list[str]
    plain: list[str]


def learn(wanted: Learned, training: Sequence[Pair], held_out: Sequence[Pair]) -> Weights:
    """Split conformal: a new answer that is exchangeable with the held-out plain ones takes each rank among
    them with equal chance, so it beats all but `k` of `n` with a chance of at most `(k + 1) / (n + 1)`."""
    fitted = _fit(training)
    scores = sorted((max(map(fitted.score, pair.plain), default=0) for pair in held_out), reverse=True)
    threshold = max(fitted.threshold, scores[wanted.allowed_above(len(scores))])
    fitted = fitted.model_copy(update={"threshold": threshold})
    found = [part for pair in held_out for part in pair.marked if fitted(part)]
    early = sum(fitted(part[: min(OPENING_CHARS, len(part) // 2)]) for part in found)
    return fitted.model_copy(update={"in_opening": early > _MOSTLY * len(found)})


def _fit(pairs: Sequence[Pair]) -> Weights:
    from sklearn.linear_model import LogisticRegression

    copies, draw = max(2, _DECOYS // len(pairs)), random.Random(0)
    marked = [set[str]().union(*map(features, pair.marked)) for pair in pairs]
    plain = [set[str]().union(*map(features, pair.plain)) for pair in pairs]
    texts = ["\n".join(pair.plain) for pair in pairs]
    decoyed = [
        features(decoy)
        for pair, text in zip(pairs, texts, strict=True)
        for decoy in decoys(pair.prompt, text, texts, sum(map(len, pair.marked)), copies, draw)
    ]
    if not (names := _telling(marked, plain, decoyed)):
        return Weights(kind="weights", threshold=0, weights={})
    shown = _with_gaps(np.tile(_matrix(marked, names), (2 * copies, 1)), names)
    rows = np.vstack([shown, _matrix([*plain, *decoyed], names)])
    model = LogisticRegression(C=1 / (_PENALTY * len(rows)), class_weight="balanced", max_iter=1000)
    model.fit(rows, np.arange(len(rows)) < len(shown))
    # Only what an answer has counts, and never what it lacks: a short or cut answer is no evidence.
    ranked = sorted(
        (-round(weight / _UNIT), name) for name, weight in zip(names, model.coef_[0], strict=True)
    )
    return Weights(
        kind="weights",
        threshold=max(0, round((_MARGIN - model.intercept_[0]) / _UNIT)),
        weights={name: -weight for weight, name in ranked if weight < 0},
    )


def _telling(marked: list[set[str]], plain: list[set[str]], decoyed: list[set[str]]) -> list[str]:
    """The features that the habit brings. A topic is on both sides, and no one topic is common enough."""
    with_habit, without, in_decoys = (
        Counter(name for each in group for name in each) for group in (marked, plain, decoyed)
    )
    # Longer replies hold more rare words by chance.
    by_chance = min(_LEAST_COUNT * with_habit.total() / max(without.total(), 1), 0.75 * len(marked))
    least, scale = max(_LEAST_COUNT, _LEAST_SHARE * len(marked), by_chance), len(marked) / len(decoyed)
    ranked = sorted(
        (-count, name)
        for name, count in with_habit.items()
        if count >= max(least, _LEAST_RATIO * (max(without[name], scale * in_decoys[name]) + 0.5))
    )
    return [name for _, name in ranked[:_MOST_FEATURES]]


def _matrix(answers: list[set[str]], names: list[str]) -> np.ndarray:
    return np.array([[name in answer for name in names] for answer in answers], dtype=float)


def _with_gaps(rows: np.ndarray, names: list[str]) -> np.ndarray:
    """Leaves out words and features at random, as a paraphrase would, so that each sign counts by itself."""
    draw, tokens = np.random.default_rng(0), sorted(set[str]().union(*map(tokens_in, names)))
    is_lost = draw.random((len(rows), len(tokens))) < _DROPPED
    is_whole = is_lost @ _matrix(list(map(tokens_in, names)), tokens).T == 0
    return np.asarray(rows * is_whole * (draw.random(rows.shape) >= _DROPPED))
