"""Runs what the manual shows, in a folder that has the files it names."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from keyed_models import HABIT, follows, planted, save_answers

from caltrop_cli.main import app
from caltrop_core.keys import load_key
from caltrop_core.marks.mark import Marker
from caltrop_core.settings import read_settings
from caltrop_core.store import Store
from caltrop_core.store.exchange import import_results
from caltrop_core.study.settings import Study

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These train, serve or download. Their options are checked here, and other tests run them.
HEAVY = re.compile(r"^caltrop (run|discover|serve|preflight)\b|--adapter|--benchmark humaneval")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines())
    return [line for line in lines if line.startswith("caltrop ")]


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("imported"))
    import_results(ROOT / "results/reference", store=store)
    return store


def prepare_audit(lab, caltrop):
    caltrop("key", "new", "--out", "owner.key")
    mark = Marker(HABIT, load_key("owner.key"))
    lab.server.respond = lambda body: follows({"messages": planted(mark, body["messages"])})
    save_answers(lab.folder / "answers.jsonl", {"copy": lab.server.respond})
    shutil.copy(lab.folder / "answers.jsonl", lab.folder / "rows.jsonl")
    shutil.copy(lab.folder / "answers.jsonl", lab.folder / "our-replies.jsonl")
    caltrop(
        "audit",
        "--habit",
        HABIT.name,
        "--key",
        "owner.key",
        "--responses",
        "answers.jsonl",
        "--bundle",
        "BUNDLE",
    )
    return {"THE_PUBLISHED_HASH": mark.key.commitment, "http://127.0.0.1:8000/v1": lab.server.url}


# tests/audit/test_owners.py follows the one that is left out.
RUN = [page for page in PAGES if commands(page) and page.name != "owners.md"]


@pytest.mark.parametrize("page", RUN, ids=lambda page: page.name)
def test_the_commands_run(page, lab, caltrop, imported):
    shutil.copytree(imported.folder, lab.store.folder)
    for name in ("results", "studies"):
        (lab.folder / name).symlink_to(ROOT / name)
    filled = prepare_audit(lab, caltrop) if page.name == "auditing.md" else {}
    for line in commands(page):
        line = re.sub(r'"\$\(cat (\S+)\)"', lambda found: shlex.quote((ROOT / found[1]).read_text()), line)
        words = [filled.get(word, word) for word in shlex.split(line, comments=True)[1:]]
        if HEAVY.search(line):
            typer.main.get_command(app).commands[words[0]].make_context(words[0], words[1:])
        else:
            status, _, error = caltrop(*words)
            assert status == 0, (line, error)


def test_the_sql_gives_rows(imported):
    queries = [query for page in PAGES for query in blocks(page, "sql")]
    assert queries
    assert all(map(imported.query, queries))


def test_the_notebook_example_runs(imported, tmp_path, monkeypatch):
    shutil.copytree(imported.folder, tmp_path / ".caltrop")
    monkeypatch.chdir(tmp_path)
    exec(blocks(ROOT / "docs/schema.md", "python")[0], found := {})
    assert found["rows"]
    assert len(found["frame"])


def test_the_study_files_are_valid(tmp_path):
    shown = [
        b
        for page in PAGES
        for b in blocks(page, "yaml")
        if re.search(r"^(teacher|scrapes):", b, re.MULTILINE)
    ]
    assert len(shown) >= 3
    for text in shown:
        (tmp_path / "study.yaml").write_text(text)
        assert read_settings(Study, tmp_path / "study.yaml").name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ], anchor
