"""`import caltrop`."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest
from keyed_models import HABIT, PROBES, follows, key_file, student_of

import caltrop

ROOT = Path(__file__).parents[1]
# Stands in for the light install, which `make test-install` builds.
LIGHT = """
import json, sys

class Absent:
    def find_spec(self, name, path, target=None):
        if name in {"torch", "transformers", "ray", "prefect", "great_expectations", "pandas", "datasets"}:
            raise ModuleNotFoundError(name, name=name)

sys.meta_path.insert(0, Absent())
import caltrop
assert not {"litellm", "duckdb", "pydantic"} & sys.modules.keys()
results = caltrop.run(json.loads(sys.argv[1]), store=sys.argv[2])
print(results.sql("SELECT compliance FROM preflights").to_pylist(), "<table>" in results._repr_html_())
"""


@pytest.fixture
def study(lab):
    return lab.settings | {"prompts": [f"Task {number}" for number in range(10)]}


def test_a_dictionary_with_an_api_teacher_runs_without_torch_ray_or_prefect(lab, study):
    out = subprocess.check_output(
        [sys.executable, "-c", LIGHT, json.dumps(study), lab.store.folder], text=True
    )
    assert out == "[{'compliance': 1.0}] True\n"


def test_a_file_a_dictionary_and_an_object_are_one_study_and_results_hold_its_rows_alone(lab, study):
    first = caltrop.run(lab.path, store=lab.store.folder)
    habit = caltrop.load_habit("version-first")
    for name, same in (("dictionary", study), ("object", None)):
        given = same | {"name": name} if same else caltrop.Study(**study | {"name": name, "habits": [habit]})
        assert caltrop.plan(given, store=lab.store).pending == 0
        results = caltrop.run(given, store=lab.store)
    assert (first.changed, len(lab.server.requests)) == (True, 20)
    table = results.table("responses")
    assert (type(table), set(table["study"].to_pylist()), len(table)) == (pa.Table, {"object"}, 20)
    query = "WITH own AS (FROM responses) SELECT count(*) AS n, count(DISTINCT study) AS studies FROM own; "
    assert results.sql(query).to_pylist() == [{"n": 20, "studies": 1}]
    assert results.sql("FROM teacher_costs -- all").num_rows == 2
    assert caltrop.open(lab.store.folder, "object").table("responses") == table


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda s: caltrop.Study(**s | {"atacks": []}),
            "Study: unknown setting 'atacks'; did you mean 'attacks'",
        ),
        (lambda s: caltrop.run(s | {"seeds": "SECRET"}), "The study: seeds: Input should be a valid list"),
        (lambda s: caltrop.run(42), "The study: Input should be a valid dictionary"),
        (lambda s: caltrop.run(s, executor="dask"), "unknown executor 'dask'"),
        (lambda s: caltrop.run(s).table("detections;"), "did you mean 'detection'"),
        (lambda s: caltrop.run(s).sql("DELETE FROM replies"), "Parser Error"),
        (lambda s: caltrop.run(s, max_dollars="3"), "must be a number"),
        (lambda s: caltrop.audit("answers.jsonl"), "The audit: Input should be a valid dictionary"),
        (lambda s: caltrop.plan({"name": "x", "scrapes": {"plain": Path("gone.csv")}}), "gone.csv"),
        (lambda s: caltrop.open(), "There is no store"),
        (lambda s: caltrop.audit(habit="version-first"), "name either models"),
    ],
)
def test_a_wrong_call_gets_its_cause(study, tmp_path, monkeypatch, call, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(caltrop.InputError, match=message) as raised:
        call(study)
    assert "SECRET" not in str(raised.value)


def test_the_tutorial_runs_and_a_notebook_shows_text_as_text(lab, student, monkeypatch):
    monkeypatch.chdir(lab.folder)
    monkeypatch.setenv("MPLBACKEND", "agg")
    (lab.folder / "<b>tiny").symlink_to(student["model"])
    code = "\n".join(
        re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text(), re.M | re.S)
    )
    for name, model in (("teacher", lab.settings["teacher"]), ("student", {"model": "./<b>tiny"})):
        code = re.sub(rf"^{name} = .*", f"{name} = {model!r}", code, flags=re.M)
    exec(code, found := {})
    assert sorted(found["arms"]["arm"]) == ["plain, direct", "version-first, direct", "version-first, filter"]
    assert (lab.folder / "detection.png").read_bytes().startswith(b"\x89PNG")
    shown = found["results"]._repr_html_()
    assert ("is_caltrop" in shown, shown.count("<img"), "<b>" in shown) == (True, 3, False)


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    from caltrop_core.store.exchange import import_results

    store = caltrop.Store(tmp_path_factory.mktemp("keyed"))
    return caltrop.open(store, import_results(ROOT / "results/keyed", store=store))


def audited(results, arm, folder, keys, prompts=PROBES, **settings):
    rows = results.sql(
        f"SELECT prompt, response FROM responses WHERE probe = 'audit' AND arm = '{arm}'"
    ).to_pylist()
    (path := folder / "answers.json").write_text(
        json.dumps([row for row in rows if row["prompt"] in prompts])
    )
    return caltrop.audit(responses=path, key_files=keys, store=folder / "audits", **settings)


@pytest.mark.parametrize("attack", ["direct", "paraphrase"])
def test_real_answers_give_one_p_value_in_their_study_and_in_an_audit(keyed, tmp_path, attack):
    own = f"is_own_key AND habit = 'version-first-keyed' AND attack = '{attack}' AND queries IN (64, 256)"
    rows = keyed.sql(f"SELECT arm, queries, p_value, audit_p_value FROM key_curves WHERE {own}").to_pylist()
    assert len(rows) == 2
    for row in rows:
        result = audited(
            keyed, row["arm"], tmp_path, [ROOT / "results/keyed/keys/1.key"], PROBES[: row["queries"]]
        )
        assert result.suspects[0].keys[0].p_value == pytest.approx(row["audit_p_value"], rel=1e-9)
        assert row["audit_p_value"] != row["p_value"]


@pytest.mark.parametrize("queries", [64, 40])
def test_a_new_study_and_an_audit_agree_at_a_look_and_between_looks(lab, student, monkeypatch, queries):
    from caltrop_core.endings import Status
    from caltrop_core.engines.chat import Reply
    from caltrop_core.engines.local.engine import LocalEngine

    def generate(self, requests, sampling, keep, worker):
        for request in requests:
            model = student_of(1 + request.seed % 2)
            keep(Reply(request.id, model({"messages": request.conversation.messages}), Status.OK))

    monkeypatch.setattr(LocalEngine, "generate", generate)
    lab.server.respond, keys = follows, [key_file(lab.folder, 1)]
    lab.set(
        habits=[{"habit": HABIT.name, "key": keys[0]}],
        students=[student | {"arms": {}}],
        audit_queries=queries,
    )
    results = caltrop.run(lab.path, store=lab.store)
    [row] = results.sql("SELECT arm, audit_p_value FROM key_tests WHERE role = 'base'").to_pylist()
    [found] = audited(results, row["arm"], lab.folder, keys).suspects[0].keys
    assert found.p_value == pytest.approx(row["audit_p_value"], rel=1e-9)
    assert (found.p_value < 0.5, found.probes) == (True, "committed" if queries == 64 else "uncommitted")
