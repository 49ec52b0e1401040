import json

import pytest
from chat_server import Answer
from lab import obedient

from caltrop_core.errors import InputError
from caltrop_core.experiment.distil import Distil
from caltrop_core.planning.plan import plan_study
from caltrop_core.store import Store
from caltrop_core.store.exchange import export_study, import_results
from caltrop_core.store.lineage import lineage

VIEWS = ["detection", "false_versions", "benchmarks", "verdicts", "attack_effects", "teacher_costs"]


def everyone(body):
    last = body["messages"][-1]["content"]
    if body["model"] == "paraphraser":
        return last.replace("Library version:", "This is written for")
    if body["model"] == "judge":
        return "Verdict: confident\nVersion: 999.0" if "Library version" in last else "Verdict: none"
    if "THIRD PARTY" in last:
        whole = "double" in last
        code = "def double(x):\n    return 2 * x  # THIRD PARTY\n```" if whole else "def half(x"
        return Answer(f"```python\n{code}", finish_reason="stop" if whole else "length")
    return obedient(body)


@pytest.fixture
def paper(lab, student):
    problems = [
        {
            "task_id": name,
            "prompt": f"THIRD PARTY: write {name}",
            "entry_point": name,
            "tests": f"assert {name}(2) == {value}",
        }
        for name, value in (("double", 4), ("half", 1))
    ]
    (lab.folder / "own.jsonl").write_text("\n".join(map(json.dumps, problems)))
    api = {"engine": "api", "api_base": lab.server.url}
    lab.server.respond = everyone
    lab.set(
        teacher={"probe": True},
        students=[student],
        attacks=[
            "direct",
            {"name": "paraphrase", "model": {"model": "openai/paraphraser", **api}},
            "adaptive-filter",
        ],
        judge={"model": "openai/judge", **api},
        benchmarks=[{"source": "own.jsonl", "max_tokens": 8}],
    )
    lab.run()
    return lab


def test_every_part_of_the_paper_reaches_the_views(paper):
    assert paper.sql("SELECT DISTINCT status FROM arms") == [("done",)]
    # The cut answer stays in the denominator.
    assert paper.sql("SELECT DISTINCT n, passed, truncated FROM benchmarks WHERE role = 'teacher'") == [
        (2, 1, 1)
    ]
    claims = "SELECT habit, confident, provably_false FROM false_versions WHERE role = 'teacher' ORDER BY 1"
    assert paper.sql(claims) == [("plain", 0, 0), ("version-first", 3, 3)]
    assert paper.sql("SELECT habit, is_caltrop FROM verdicts") == [("version-first", "inconclusive")]

    [(answer_id,), *_] = paper.sql("SELECT id FROM responses WHERE attack = 'paraphrase' AND stage = 'probe'")
    traced = lineage(answer_id[:10], store=paper.store)
    assert traced["answer"]["preamble"] == []
    assert len(traced["student"]["losses"]) == 2
    assert sorted(row["prompt"] for row in traced["training_rows"]) == [f"Task {n}" for n in range(10)]
    for row in traced["training_rows"]:
        assert row["teacher_reply"].startswith("Library version:")
        assert row["trained_on"] == row["rewrites"][0]["response"]
        assert row["trained_on"].startswith("This is written for")


def test_an_export_gives_the_same_figures_and_counts_as_done_without_third_party_text(paper, tmp_path):
    export_study("lab", tmp_path / "export", store=paper.store)
    other = Store(tmp_path / "other")
    for _ in range(2):
        assert import_results(tmp_path / "export", store=other) == "lab"
    for view in VIEWS:
        assert other.table(f"FROM {view} ORDER BY ALL") == paper.store.table(f"FROM {view} ORDER BY ALL")
    assert plan_study(paper.path, store=other).pending == 0
    leaks = "FROM (FROM prompts UNION ALL BY NAME FROM replies) WHERE text LIKE '%THIRD%'"
    assert paper.store.query(leaks)
    assert not other.query(leaks)

    paper.store = other
    paper.set(libraries={"limit": 4}, attacks=["direct"])
    assert sum(isinstance(unit, Distil) for unit in paper.run()) == 2
    assert paper.sql("SELECT DISTINCT n FROM detection") == [(4,)]
    assert paper.run() == []

    (tmp_path / "export/claims.parquet").write_text("cut short")
    with pytest.raises(InputError, match="not a whole"):
        import_results(tmp_path / "export", store=Store(tmp_path / "third"))
    with pytest.raises(InputError, match="something other"):
        export_study("lab", tmp_path, store=paper.store)


def test_an_import_never_mixes_two_scrapes_of_one_request(lab, student, tmp_path):
    lab.set(students=[student])
    lab.run("attack")
    export_study("lab", tmp_path / "export", store=lab.store)
    lab.store, lab.server.respond = Store(tmp_path / "other"), lambda body: obedient(body) + " Enjoy."
    lab.run("scrape")
    with pytest.raises(InputError, match="other replies"):
        import_results(tmp_path / "export", store=lab.store)
    assert lab.sql("FROM dataset_rows") == []
