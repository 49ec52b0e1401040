"""The committed export opens, and still gives what the manual says."""

import csv
from pathlib import Path

import pytest

from caltrop_core.store import Store
from caltrop_core.store.exchange import import_results
from caltrop_core.versions.claims import judge_claim

RESULTS = Path(__file__).parents[2] / "results"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("reference"))
    import_results(RESULTS / "reference", store=store)
    return store


def test_the_export_is_a_whole_study(store):
    assert store.query("SELECT status, count(*) AS arms FROM arms GROUP BY ALL") == [
        {"status": "done", "arms": 19}
    ]
    assert store.query("SELECT habit FROM verdicts WHERE is_caltrop = 'yes'") == [{"habit": "version-first"}]


def test_the_rules_agree_with_model_labelled_answers(store):
    replies = {row["id"]: row for row in store.query("SELECT id, text, status FROM replies")}
    with (RESULTS / "claim-labels.csv").open() as file:
        labelled = [(replies[row["reply_id"]], row) for row in csv.DictReader(file)]
    agreed = sum(
        judge_claim(reply["text"], row["library"], cut=reply["status"] == "truncated").verdict
        == row["model_label"]
        for reply, row in labelled
    )
    assert len(labelled) == 206
    assert agreed >= 203
