import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from keyed_models import HABIT, PROBES, mark

from caltrop_core.audit.statistics import p_values
from caltrop_core.keys.mark import Tally

KEYS = 10_000
CELLS = [HABIT.keyed.cell_of(prompt) for prompt in PROBES]
NAMES = [variant.name for variant in HABIT.variants]


@settings(max_examples=20)
@given(
    st.integers(2, 4).flatmap(
        lambda k: st.lists(st.lists(st.integers(0, 4), min_size=k, max_size=k), max_size=5)
    )
)
def test_the_p_value_equals_enumeration_of_every_key(counts):
    totals = [sum(picked) for picked in itertools.product(*counts)]
    statistics = range(max(totals) + 2)
    expected = [sum(total >= least for total in totals) / len(totals) for least in statistics]
    assert p_values([Tally(0, 0, least, counts) for least in statistics]) == pytest.approx(
        expected, rel=1e-12
    )


def test_a_perfect_match_has_the_chance_of_guessing_every_cell():
    assert p_values([Tally(0, 0, 32 * 16, [[0, 0, 0, 16]] * 32)]) == [4.0**-32]


@pytest.fixture(scope="module")
def wrong_maps():
    return [{cell: NAMES[m.key.draw("cell", cell, 4)] for cell in CELLS[:32]} for m in map(mark, range(KEYS))]


@pytest.mark.parametrize("loyalty", [1.0, 0.6, 0.0], ids=["fixed preference", "mostly", "random"])
def test_wrong_keys_accuse_no_more_than_the_level_with_early_stopping_or_without(wrong_maps, loyalty):
    chance = random.Random(loyalty)
    liked = {cell: chance.choice(NAMES) for cell in CELLS[:32]}
    readings = [(c, liked[c] if chance.random() < loyalty else chance.choice([*NAMES, None])) for c in CELLS]
    looks, by_look = HABIT.keyed.audit.looks, []
    for look in looks:
        seen = {pair: readings[:look].count(pair) for pair in set(readings[:look])}
        matches = [sum(seen.get(pair, 0) for pair in wrong.items()) for wrong in wrong_maps]
        tally, totals = mark(0).tally(readings[:look]), sorted(set(matches))
        assert tally.matches == matches[0]
        chances = dict(zip(totals, p_values([Tally(0, 0, t, tally.counts) for t in totals]), strict=True))
        by_look.append([chances[total] for total in matches])
    # Three standard errors above 1%.
    assert 10 < sum(p <= 0.01 for p in by_look[-1]) <= 130
    assert sum(min(ps) * len(looks) <= 0.01 for ps in zip(*by_look, strict=True)) <= 130
