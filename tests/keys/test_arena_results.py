"""The committed arenas open, and still give what the manual says."""

from pathlib import Path

import pytest

from caltrop_core.store import Store
from caltrop_core.store.exchange import import_results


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
