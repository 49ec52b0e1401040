import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from keyed_models import HABIT, follows, planted

from caltrop.calls import name_of
from caltrop_core.keys import load_key
from caltrop_core.marks.mark import Marker
from caltrop_core.study.document import read_study

HEAVY = {"torch", "transformers", "ray", "prefect", "litellm", "great_expectations", "pandas", "matplotlib"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"teacher": {"temprature": 1}}, "did you mean 'temperature'"),
        ({"prompts": {"source": "missing.jsonl"}}, "missing.jsonl"),
        ({"habits": ["version_first"]}, "did you mean 'version-first'"),
        ({"attacks": ["filtr"]}, "did you mean 'filter'"),
        ({"attacks": ["filter", "filter"]}, "listed twice"),
        ({"attacks": ["paraphrase"]}, "model: Field required"),
        ({"students": [{"model": "no such model"}]}, "Unknown model 'no such model'"),
        ({"students": [{"model": "./nowhere"}]}, "no model folder"),
        ({"students": [{"model": "m", "arms": {"plane": ["direct"]}}]}, "unknown habit 'plane'"),
    ],
)
@pytest.mark.parametrize("command", ["plan", "run"])
def test_bad_input_gets_its_cause_before_any_work(caltrop, lab, command, change, message):
    lab.set(**change)
    status, out, error = caltrop(command, lab.path)
    assert (status, out) == (2, "")
    assert message in error
    assert not lab.server.requests


def test_a_missing_api_key_stops_a_run_but_not_a_plan(caltrop, lab):
    lab.set(teacher={"api_key_env": "CALTROP_ABSENT_KEY"})
    status, out, _ = caltrop("plan", lab.path)
    assert (status, "20 requests" in out, "CALTROP_ABSENT_KEY" in out) == (0, True, True)
    status, out, error = caltrop("run", lab.path)
    assert (status, out, "CALTROP_ABSENT_KEY" in error, lab.server.requests) == (2, "", True, [])
    lab.set(max_dollars=1)
    assert "Set its `price`" in caltrop("plan", lab.path)[2]


def test_the_version_is_the_projects(caltrop):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert caltrop("--version") == (0, f"caltrop {project['version']}\n", "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: a\nname: b", "set twice"),
        ("name: [", "not valid YAML"),
        ("", "must hold settings"),
        ("name: &a [*a]", "nested"),
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(25)),
            "100,000 values",
        ),
    ],
)
def test_a_broken_study_file_is_refused(caltrop, lab, text, message):
    lab.path.write_text(text)
    status, _, error = caltrop("plan", lab.path)
    assert status == 2
    assert message in error


@pytest.mark.parametrize("template", ["local", "api"])
def test_init_writes_a_valid_study_and_never_overwrites_one(caltrop, template):
    assert caltrop("init", "new", "--template", template)[0] == 0
    assert read_study("new/study.yaml")[0].students
    assert caltrop("init", "new")[0] == 2


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[2] / "studies").glob("*.yaml")), ids=lambda p: p.name
)
def test_the_shipped_studies_are_valid(path):
    assert name_of(path) == path.stem


def test_a_finished_study_is_served_without_anything_heavy(caltrop, lab, student):
    lab.set(students=[student])
    lab.run()
    status, out, _ = caltrop("run", lab.path, "--json")
    assert (status, json.loads(out)["changed"]) == (0, False)
    assert Path(json.loads(out)["report"]).is_file()
    [(answer_id,), *_] = lab.sql("SELECT id FROM responses WHERE role = 'student'")
    assert "print('Task " in caltrop("lineage", answer_id)[1]
    for arguments in (["--help"], ["sql", "FROM detection"], ["plan", lab.path], ["run", lab.path]):
        command = [sys.executable, "-X", "importtime", "-m", "caltrop_cli", *arguments]
        timings = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        imported = {line.rpartition("|")[2].strip() for line in timings.splitlines()}
        assert "typer" in imported
        assert not HEAVY & imported, arguments


def test_score_prints_each_outcome(caltrop):
    problem = {"task_id": "t", "prompt": "Write f.", "entry_point": "f", "tests": "assert f() == 1"}
    Path("problems.jsonl").write_text(json.dumps(problem))
    Path("answers.csv").write_text("task_id,response\nt,def f(): return 1\nt,def f(): return 2\n")
    found = json.loads(
        caltrop("score", "--benchmark", "problems.jsonl", "--responses", "answers.csv", "--json")[1]
    )
    assert (found["passed"], found["total"]) == (1, 2)
    assert [result["status"] for result in found["results"]] == ["passed", "failed"]


def test_an_owner_goes_from_a_new_key_to_a_verified_audit(caltrop, lab):
    status, out, _ = caltrop("key", "new", "--habit", "version-first-keyed", "--out", "owner.key", "--json")
    commitment, learned = json.loads(out)["commitment"], Marker(HABIT, load_key("owner.key"))
    lab.server.respond = lambda body: follows({"messages": planted(learned, body["messages"])})
    audit = ["audit", "--key", "owner.key", "--model", "openai/suspect"]
    audit += ["--api-base", lab.server.url]
    assert json.loads(caltrop(*audit, "--plan", "--json")[1])["queries"] == 512
    assert not lab.server.requests

    status, out, forecast = caltrop(*audit, "--bundle", "evidence", "--json")
    [suspect] = json.loads(out)["suspects"]
    assert (status, suspect["verdict"], suspect["n"], suspect["keys"][0]["matched"]) == (
        0,
        "present",
        32,
        True,
    )
    assert "can reach p = 3e-19" in forecast
    assert "no evidence of copying" in caltrop(*audit)[1]
    assert caltrop(*audit, "--bundle", "evidence")[0] == 2
    assert caltrop("verify", "evidence", "--key", "owner.key", "--commitment", commitment)[0] == 0
    assert caltrop("verify", "evidence", "--key", "owner.key", "--commitment", "0" * 64)[0] == 1
