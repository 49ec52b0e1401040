from pathlib import Path

import duckdb
import pytest
from sample_store import whole_study

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted((ROOT / "sql" / "examples").glob("*.sql"))
VIEWS = [path.stem for path in sorted((ROOT / "sql" / "views").glob("*.sql"))]
# Whole studies fill these, in tests/experiment, tests/discovery and results/.
NOT_IN_THE_SAMPLE = (
    "candidates",
    "reused_draws",
    "search_costs",
    "choice_rates",
    "evidence_by_rows",
    "broken_students",
    "dilutions",
    "green_curves",
    "habit_failures",
    "held_out_losses",
    "learned_detectors",
)


@pytest.fixture(scope="module")
def bare_client(tmp_path_factory):
    sample = whole_study()
    sample.add("study_keys", study="demo", habit="keyed", key_id="k", commitment="k0", is_public=False)
    node = sample.student("keyed").step("score", "key_counts", "audit", "k")
    sample.add("key_counts", node_id=node, queries=2, in_cell=2, matches=2, counts=[[0, 1], [0, 1]])
    sample.teacher("keyed").replies("scrape", ["Marked"])
    store = sample.save(tmp_path_factory.mktemp("store"))
    with duckdb.connect(store.path, read_only=True) as connection:
        yield connection


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_each_example_answers_its_question_in_a_bare_client(bare_client, path):
    assert bare_client.sql(path.read_text()).fetchall()


@pytest.mark.parametrize("view", [view for view in VIEWS if view != "innocent_rates"])
def test_each_view_is_empty_in_an_empty_store_and_filled_by_a_study(bare_client, ask, view):
    assert ask(f"FROM {view}") == []
    assert bool(bare_client.sql(f"FROM {view}").fetchall()) == (view not in NOT_IN_THE_SAMPLE)


def test_the_manual_lists_every_view_table_and_example(bare_client):
    manual = (ROOT / "docs" / "schema.md").read_text()
    names = [name for (name,) in bare_client.sql("SHOW TABLES").fetchall()] + [path.name for path in EXAMPLES]
    assert [name for name in names if f"`{name}`" not in manual] == []
