import itertools
import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from keyed_models import HABIT, PROBES, mark, variant_of

from caltrop_core.audit.statistics import audit_p_values
from caltrop_core.marks.counts import ChoiceCounts
from caltrop_core.store import Store
from caltrop_core.store.exchange import import_results

KEYS = 10_000
# Three standard errors above 1%.
MOST_ACCUSED = 130
CELLS = [HABIT.keyed.cell_of(prompt) for prompt in PROBES]
NAMES = [variant.name for variant in HABIT.keyed.variants]


def p_values(counts):
    return audit_p_values([[each] for each in counts], [])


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
    assert p_values([ChoiceCounts(0, 0, least, counts) for least in statistics]) == pytest.approx(
        expected, rel=1e-12
    )


def test_a_perfect_match_has_the_chance_of_guessing_every_cell():
    assert p_values([ChoiceCounts(0, 0, 32 * 16, [[0, 0, 0, 16]] * 32)]) == [4.0**-32]


@pytest.fixture(scope="module")
def wrong_maps():
    return [{cell: NAMES[m.key.draw("cell", cell, 4)] for cell in CELLS[:32]} for m in map(mark, range(KEYS))]


def accusations(wrong_maps, readings):
    """How many of the wrong keys reach p <= 0.01: at the last look, and with early stopping."""
    looks, by_look = HABIT.keyed.audit.looks, []
    for look in (look for look in looks if look <= len(readings)):
        seen = {pair: readings[:look].count(pair) for pair in set(readings[:look])}
        matches = [sum(seen.get(pair, 0) for pair in wrong.items()) for wrong in wrong_maps]
        read = [{"cell": cell, "variant": variant} for cell, variant in readings[:look]]
        tally, totals = HABIT.count(read, mark(0).key), sorted(set(matches))
        assert tally.matches == matches[0]
        chances = dict(
            zip(totals, p_values([ChoiceCounts(0, 0, t, tally.counts) for t in totals]), strict=True)
        )
        by_look.append([chances[total] for total in matches])
    stopping_early = sum(min(ps) * len(looks) <= 0.01 for ps in zip(*by_look, strict=True))
    return sum(p <= 0.01 for p in by_look[-1]), stopping_early


@pytest.mark.parametrize("loyalty", [1.0, 0.6, 0.0], ids=["fixed preference", "mostly", "random"])
def test_wrong_keys_accuse_a_simulated_model_no_more_than_the_level(wrong_maps, loyalty):
    chance = random.Random(loyalty)
    liked = {cell: chance.choice(NAMES) for cell in CELLS[:32]}
    readings = [(c, liked[c] if chance.random() < loyalty else chance.choice([*NAMES, None])) for c in CELLS]
    found = accusations(wrong_maps, readings)
    assert found[0] > 10
    assert max(found) <= MOST_ACCUSED


@pytest.fixture(scope="module")
def keyed_study(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("keyed"))
    import_results(Path(__file__).parents[2] / "results/keyed", store=store)
    return store


@pytest.mark.parametrize(
    ("habit", "attack"),
    [
        ("version-first-keyed-2", "direct"),
        ("version-first-keyed-3", "direct"),
        ("version-first-keyed", "paraphrase"),
    ],
)
def test_wrong_keys_accuse_a_real_student_no_more_than_the_level(wrong_maps, keyed_study, habit, attack):
    """Each shows variants, the last nearly always the same one, so some wrong keys do fit by chance."""
    asked = "SELECT prompt, response FROM responses WHERE probe = 'audit' AND attack = ? AND habit = ?"
    answers = dict(keyed_study.table(asked, [attack, habit])[1])
    readings = [(CELLS[place], variant_of(HABIT, answers[PROBES[place]])) for place in range(256)]
    found = accusations(wrong_maps, readings)
    assert found[0] > 10
    assert max(found) <= MOST_ACCUSED
