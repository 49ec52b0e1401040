"""A thousand wrong green-list keys on real students."""

from pathlib import Path

import pytest
from keyed_models import mark, scored_pairs
from scipy.stats import binom
from transformers import AutoTokenizer

from caltrop_core.habits.habit import load_habit
from caltrop_core.store import Store
from caltrop_core.store.exchange import import_results

pytestmark = pytest.mark.cluster
GREEN = load_habit("green-list", relative_to=Path())


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("arena"))
    import_results(Path(__file__).parents[2] / "results/arena-longer", store=store)
    return store


@pytest.mark.parametrize("habit", ["green-list", "plain"])
def test_wrong_keys_accuse_a_real_student_no_more_than_the_level(arena, habit):
    arm = f"study = 'arena-longer' AND attack = 'direct' AND habit = '{habit}'"
    _, answers = arena.table(f"SELECT prompt, response FROM responses WHERE probe = 'audit' AND {arm}")
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-360M-Instruct")
    tokens = (tokenizer(list(texts), add_special_tokens=False).input_ids for texts in answers)
    pairs = {pair for prompt, answer in tokens for pair in scored_pairs(prompt, answer)}
    _, counted = arena.table(f"SELECT with_variant FROM key_tests WHERE cells IS NULL AND {arm}")
    assert counted == [(len(pairs),)]
    found = [
        binom.sf(GREEN.processor(mark(key, GREEN).key).count(pairs) - 1, len(pairs), 0.25)
        for key in range(1000)
    ]
    counts = [sum(p <= level for p in found) for level in (0.01, 0.1)]
    # Three standard errors above each level.
    assert counts[0] <= 19
    assert 50 < counts[1] <= 128
