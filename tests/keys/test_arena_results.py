"""The committed arenas open, and still give what the manual says."""

from pathlib import Path

import pytest
from keyed_models import mark, scored_pairs
from scipy.stats import binom
from transformers import AutoTokenizer

from caltrop_core.habits.habit import load_habit
from caltrop_core.store import Store
from caltrop_core.store.exchange import import_results

GREEN = load_habit("green-list", relative_to=Path())


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("arena"))
    for study in ("arena", "arena-longer"):
        import_results(Path(__file__).parents[2] / "results" / study, store=store)
    return store


def test_the_matrices_are_whole_and_no_model_matches_another_marks_key(arena):
    _, sizes = arena.table("SELECT queries, count(p_value) FROM mark_matrix GROUP BY study, queries")
    assert sizes == [(512, 14)] * 2
    _, found = arena.table(
        "SELECT study, habit, string_agg(attack, ' ' ORDER BY attack) FROM mark_matrix "
        "WHERE p_value <= 0.001 GROUP BY ALL ORDER BY ALL"
    )
    assert found == [
        ("arena", "version-first-keyed", "code-only direct paraphrase self-information suppress"),
        ("arena-longer", "green-list", "code-only direct suppress"),
        (
            "arena-longer",
            "version-first-keyed",
            "code-only dilute direct paraphrase self-information suppress",
        ),
    ]
    assert arena.query("FROM key_tests WHERE NOT is_own_key AND p_value < 0.2") == []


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
