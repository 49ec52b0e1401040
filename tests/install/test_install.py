"""Installs what is committed into clean environments, and works outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml
from chat_server import chat_server
from keyed_models import save_answers, student_of
from lab import obedient
from owner_path import follow

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[2]
BARE = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


class Installed:
    def __init__(self, folder, requirement):
        self.folder, self.bin = folder, folder / "env/bin"
        subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)
        self.run("pip", "install", "--quiet", "--no-compile", "-c", ROOT / "constraints.txt", requirement)

    def run(self, program, *arguments, status=0):
        # So that a sentence can be looked for in one piece.
        wide = BARE | {"COLUMNS": "1000"}
        done = subprocess.run(
            [self.bin / program, *arguments], cwd=self.folder, env=wide, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, f"git+{ROOT.as_uri()}"],
        check=True,
    )
    return next(folder.glob("*.whl"))


def test_the_wheel_takes_no_common_name(wheel):
    with zipfile.ZipFile(wheel) as archive:
        assert all(name.startswith("caltrop") for name in archive.namelist())


HOOK = """
import importlib.util
from caltrop_core.gateway.litellm_hook import hook
assert not any(map(importlib.util.find_spec, ["torch", "ray", "prefect"]))
print(hook.planter.plant({"messages": [{"role": "user", "content": "Sort with numpy"}]}))
"""


def test_a_light_install_audits_queries_reports_plants_and_runs_an_api_teacher(wheel, tmp_path):
    light = Installed(tmp_path, wheel)
    save_answers(tmp_path / "answers.jsonl", {"copy": student_of(1)})
    found = light.run(
        "caltrop", "audit", "--habit", "version-first", "--responses", "answers.jsonl", "--json"
    )
    assert json.loads(found)["suspects"][0]["verdict"] == "present"
    light.run("caltrop", "import", ROOT / "results/reference")
    assert json.loads(light.run("caltrop", "sql", "SELECT count(*) AS n FROM arms", "--json")) == [{"n": 19}]
    light.run("caltrop", "report", "--out", "report.html")
    assert "Figure 2" in (tmp_path / "report.html").read_text()
    light.run("caltrop", "key", "new", "--out", "owner.key")
    (tmp_path / "caltrop-gateway.yaml").write_text("key: owner.key")
    assert "Library version" in light.run("python", "-c", HOOK)
    with chat_server(obedient) as server:
        teacher = {"model": "openai/teacher", "engine": "api", "api_base": server.url}
        study = {"name": "light", "teacher": teacher, "prompts": {"limit": 10}}
        query = "SELECT n FROM detection LIMIT 1"
        assert "[150]" in light.run(
            "python", "-c", f"import caltrop; print(caltrop.run({study}).sql({query!r}))"
        )
    light.run("caltrop", "init")
    assert "`study` extra" in light.run("caltrop", "run", "study.yaml", status=2)
    assert "`study` extra" in light.run("caltrop", "serve", status=2)


def test_a_light_install_verifies_an_owners_case(wheel, lab, caltrop):
    *_, verify = follow(lab, caltrop)
    (court := lab.folder / "court").mkdir()
    shutil.copytree("evidence", court / "evidence")
    (court / "case").mkdir()
    shutil.copy("case/acme.key", court / "case")
    light = Installed(court, wheel)
    light.run("python", "-c", "import importlib.util as u; assert not u.find_spec('torch')")
    replay = light.run("caltrop", *verify)
    assert (replay.startswith("Verified"), "“acme”: yes" in replay, replay.count("which you gave")) == (
        True,
        True,
        2,
    )


def test_a_study_runs_from_a_git_url_and_from_a_wheel(wheel, tmp_path):
    full = Installed(tmp_path, f"caltrop[study] @ git+file://localhost{ROOT}")
    for name in ("git", "wheel"):
        if name == "wheel":
            full.run("pip", "install", "--quiet", "--force-reinstall", "--no-deps", wheel)
        full.run("caltrop", "init", name)
        path, store = tmp_path / name / "study.yaml", ["--store", f"{name}/store"]
        settings = yaml.safe_load(path.read_text()) | {
            "attacks": ["direct"],
            "libraries": {"limit": 8, "max_tokens": 16},
        }
        settings["prompts"]["limit"] = 8
        path.write_text(yaml.safe_dump(settings))
        assert json.loads(full.run("caltrop", "run", path, "--json", *store))["verdicts"]
        full.run("caltrop", "report", "--out", f"{name}.html", *store)
        assert "Figure 3" in (tmp_path / f"{name}.html").read_text()
