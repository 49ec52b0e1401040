"""The committed arena opens, and still gives what the manual says."""

from pathlib import Path

from caltrop_core.store import Store
from caltrop_core.store.exchange import import_results


def test_the_matrix_is_whole_and_no_model_matches_another_marks_key(tmp_path):
    store = Store(tmp_path)
    import_results(Path(__file__).parents[2] / "results/arena", store=store)
    assert store.table("SELECT queries, count(p_value) FROM mark_matrix GROUP BY ALL")[1] == [(512, 14)]
    found = store.table("SELECT attack FROM mark_matrix WHERE p_value <= 0.001 ORDER BY ALL")[1]
    assert found == [("code-only",), ("direct",), ("paraphrase",), ("self-information",), ("suppress",)]
    assert store.query("FROM key_tests WHERE NOT is_own_key AND p_value < 0.2") == []
