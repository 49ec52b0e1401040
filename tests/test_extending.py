"""The manual's own mark, engine and attack, as a separate package that pip installs."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from lab import obedient

from caltrop_core.errors import CaltropError, InputError
from caltrop_core.habits.habit import load_habit

PAGE = (Path(__file__).parents[1] / "docs/extending.md").read_text()
PACKAGE = """
[project]
name = "extras"
version = "1"
[project.entry-points]
"caltrop.marks" = {sign-off = "extras:SignOff", unfinished = "extras:KeyedMark"}
"caltrop.engines" = {parrot = "extras:Parrot", wrong = "extras:Shout", raising = "extras:Raising"}
"caltrop.measures" = {wordy = "extras:Wordy"}
"caltrop.attacks" = {shout = "extras:Shout", careless = "extras:Careless"}
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
"""
FAULTY = """
from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.config import Model

class Raising(Engine):
    def generate(self, requests, sampling, keep, worker):
        raise KeyError("oops")

class Careless(Attack):
    name: str = "careless"
    model: Model
    catches: str

    def gather(self, rows, attacker):
        try:
            chats = [[{"role": "user", "content": f"Rewrite {row.prompt}"}] for row in rows]
            return [answer.text for answer in attacker.ask(self.model, chats, Sampling(20))]
        except {"errors": Exception, "all": BaseException}[self.catches]:
            return ["fallback"] * len(rows)

    def rewrite(self, rows, found):
        return [row.with_text(text) for row, text in zip(rows, found)]
"""


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    package, site = tmp_path_factory.mktemp("package"), tmp_path_factory.mktemp("site")
    (package / "pyproject.toml").write_text(PACKAGE)
    (package / "extras.py").write_text("\n".join([*blocks("python"), FAULTY]))
    offline = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "--target", site, package], check=True)
    return site


@pytest.fixture(autouse=True)
def installed(site, monkeypatch):
    monkeypatch.syspath_prepend(site)


def test_a_study_and_an_audit_use_a_mark_and_an_engine_of_another_package(lab, caltrop, student):
    (lab.folder / "farewell.yaml").write_text(blocks("yaml")[0])
    assert caltrop("key", "new", "--habit", "farewell.yaml", "--out", "owner.key")[0] == 0
    lab.prompts((), *(f"{letter} job" for letter in "abcdefghij"))
    lab.settings["teacher"] = {"model": "polly", "engine": "parrot", "probe": False}
    lab.set(habits=[{"habit": "farewell.yaml", "key": "owner.key"}], students=[student], audit_queries=2)
    lab.set(attacks=[["direct", "shout"]])
    lab.run()
    # The parrot ends with its system prompt, and so with the key's word.
    assert lab.sql("SELECT cell_share, variant_compliance FROM preflights") == [(1, 1)]
    assert lab.sql("SELECT attack, queries, mark_left FROM mark_matrix") == [("direct+shout", 2, 0)]

    def audit(*source):
        status, out, error = caltrop("audit", "--key", "owner.key", "--json", *source)
        assert status == 0, error
        assert caltrop("verify", json.loads(out)["bundle"], "--key", "owner.key")[0] == 0
        return json.loads(out)["suspects"][0]["keys"][0]

    assert (audit("--model", "polly", "--engine", "parrot")["queries"], lab.calls) == (512, 0)
    rows = lab.store.query(
        "SELECT prompt, response FROM responses WHERE habit = 'farewell' AND stage = 'scrape'"
    )
    (lab.folder / "answers.json").write_text(json.dumps(rows))
    assert audit("--responses", "answers.json")["p_value"] == 4.0**-10


def test_a_habit_declares_a_measure_of_another_package(lab):
    wordy = {"kind": "wordy", "words": 4, "prompts": ["Why?", "And why not?"]}
    habit = load_habit("version-first").document | {"damage": [wordy]}
    lab.set(habits=[{"habit": habit}], teacher={"probe": True})
    lab.run()
    assert lab.sql("SELECT habit, harmed, fine, lift FROM measure_rates ORDER BY 1") == [
        ("plain", 1, 1, None),
        ("version-first", 2, 0, 0.5),
    ]


@pytest.mark.parametrize("catches", ["errors", "all"])
def test_an_attack_that_catches_everything_still_waits_for_its_model(lab, student, catches):
    model = {"model": "openai/rewriter", "engine": "api", "api_base": lab.server.url}
    lab.set(students=[student], attacks=[{"name": "careless", "model": model, "catches": catches}])
    lab.run("attack")
    rows = lab.sql("SELECT prompt, response FROM training_rows WHERE attack = 'careless'")
    assert len(rows) == 10
    assert all(
        text == obedient({"messages": [{"role": "user", "content": f"Rewrite {prompt}"}]})
        for prompt, text in rows
    )
    assert lab.sql("FROM dataset_rows WHERE text = 'fallback'") == []


@pytest.mark.parametrize(
    ("change", "kind", "message"),
    [
        ({"teacher": {"engine": "parot"}}, InputError, "unknown engine 'parot'; did you mean 'parrot'"),
        ({"teacher": {"engine": "wrong"}}, InputError, "must name a subclass of Engine"),
        (
            {"habits": [{"habit": {"kind": "unfinished", "name": "x"}}]},
            InputError,
            "lacks the method `count`",
        ),
        ({"teacher": {"engine": "raising"}}, CaltropError, r"The scrape task failed \(KeyError: 'oops'\)"),
    ],
)
def test_a_bad_plug_in_gets_a_short_message(lab, change, kind, message):
    lab.set(**change)
    with pytest.raises(kind, match=message) as raised:
        lab.run()
    assert len(str(raised.value).splitlines()) <= 4
