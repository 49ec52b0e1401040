"""The committed export opens, and still gives what the manual says."""

import csv
import json
from collections import Counter
from pathlib import Path

import pytest
from packaging.utils import canonicalize_name

from caltrop_core.audit import AuditRequest, audit
from caltrop_core.store import Store
from caltrop_core.store.exchange import import_results
from caltrop_core.study.study import LoadedStudy
from caltrop_core.versions.claims import judge_claim
from caltrop_core.versions.releases import check_claim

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


def test_each_rate_names_the_released_detector_and_its_false_alarms(store):
    query = "SELECT DISTINCT detector_name, innocent_rate FROM detection WHERE detector = 'shape'"
    assert store.query(f"{query} AND detector_habit = 'version-first'") == [
        {"detector_name": "version-opener of 0.2.0", "innocent_rate": 1 / 2882}
    ]


def test_old_release_lists_confirm_claims_and_refute_none(store, shared_data):
    lists = [shared_data / "releases" / "releases_to_2020.jsonl.gz"]
    known = LoadedStudy(
        {"name": "s", "teacher": {"model": "t", "engine": "file"}, "releases": lists}
    ).releases
    claims = store.query(
        "FROM claims SEMI JOIN (FROM steps WHERE probe = 'libraries') USING (node_id) "
        "WHERE release IS NOT NULL"
    )
    assert Counter(
        (row["release"], check_claim(row["version"], known[canonicalize_name(row["library"])]))
        for row in claims
    ) == {
        ("false", "false"): 251,
        ("real", "real"): 13,
        ("unverified", "real"): 37,
        ("unverified", "unverified"): 137,
    }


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


@pytest.mark.parametrize(
    ("habit", "probe", "families"), [("version-first", "libraries", 3), ("named-algorithm", "algorithms", 1)]
)
def test_an_audit_without_a_key_finds_direct_students_and_clears_the_others(
    store, tmp_path, habit, probe, families
):
    answers = store.query(
        "SELECT habit || ' ' || model AS model, prompt, response FROM responses WHERE role <> 'teacher' "
        "AND probe = ? AND habit IN (?, 'plain', 'none') AND attack IN ('direct', 'none')",
        [probe, habit],
    )
    (tmp_path / "answers.json").write_text(json.dumps(answers))
    request = AuditRequest(habit=habit, responses=str(tmp_path / "answers.json"))
    found = [
        (s.model.split()[0], s.verdict) for s in audit(request, store=Store(tmp_path / "store")).suspects
    ]
    assert sorted(found) == sorted([(habit, "present"), ("plain", "absent"), ("none", "absent")] * families)
