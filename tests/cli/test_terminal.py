import csv
import io
import json
import re
from pathlib import Path

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len

from caltrop_cli import layout
from caltrop_cli.main import app
from caltrop_core.store.exchange import import_results
from caltrop_core.text.escaping import as_latex, harmless, markdown_table

HOSTILE = (
    "=cmd()\x1b]0;t\x07\x9b2J[bold]x :smile: \u202egnp\u200f | <b>*a*</b> [l](http://x) \\input{f} 5% $_"
)
cells = st.lists(st.text("ab-/_.語", min_size=1, max_size=14), max_size=6).map(" ".join)


@given(
    st.integers(1, 9).flatmap(lambda n: st.lists(st.tuples(*[cells] * n), min_size=1)), st.integers(40, 120)
)
def test_any_rows_fit_and_keep_every_word_whole(rows, width):
    names = [f"column_{place}" for place in range(len(rows[0]))]
    lines = layout.fitted(names, rows, [False] * len(names), width)
    assert max(map(cell_len, lines), default=0) <= width
    assert {word for row in rows for cell in row for word in cell.split()} <= set(" ".join(lines).split())


@given(
    st.lists(st.sampled_from([*"\\`*_[]()<>|&~#!:a1 -", "&amp;", "http://x.y", "www.x.y"]), min_size=1).map(
        "".join
    )
)
def test_a_markdown_cell_renders_as_its_own_text(text):
    tokens = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown_table(["h"], [[text]]))
    )
    _, cell = (token for token in tokens if token.type == "inline")
    assert {child.type for child in cell.children} <= {"text"}
    assert "".join(child.content for child in cell.children) == text.strip()


@given(st.text("\\{}$&#^_~%[*-a\n"))
def test_latex_text_holds_no_command_but_the_escapes(text):
    escapes = r"\\[{}$&#_%]|\\text(backslash|asciicircum|asciitilde)\{\}|\{[\[*]\}|(?<=-)\{\}"
    assert set(re.sub(escapes, "", as_latex(text))) <= set("-a ")
    assert "--" not in as_latex(text)


def test_a_models_text_stays_text_in_every_format(caltrop, lab):
    lab.server.respond = lambda body: HOSTILE
    lab.run()
    query = "SELECT DISTINCT response, -1 AS n FROM responses"
    out = {f: caltrop("sql", query, "--format", f)[1] for f in ("table", "markdown", "latex", "csv", "json")}
    [(answer,), *_] = lab.sql("SELECT id FROM responses")
    for shown in (out["table"], out["markdown"], out["latex"], out["json"], caltrop("lineage", answer)[1]):
        assert shown.isascii()
        assert shown.replace("\n", "").isprintable()
    assert harmless(HOSTILE) in out["table"]
    assert "<b>" not in MarkdownIt("commonmark").enable("table").render(out["markdown"])
    assert r"\textbackslash{}input\{f\} 5\% \$\_ & -1 \\" in out["latex"]
    assert list(csv.reader(io.StringIO(out["csv"])))[1] == [f"'{HOSTILE}", "-1"]
    assert json.loads(out["json"]) == [{"response": HOSTILE, "n": -1}]
    assert [caltrop("sql", query, f"--{form}")[1] for form in ("csv", "json")] == [out["csv"], out["json"]]
    assert caltrop("sql", query, "--csv", "--format", "latex")[0] == caltrop("sql", "SELEC 1")[0] == 2
    assert caltrop("lineage", "0" * 24)[0] == 2


@pytest.mark.parametrize("width", [60, 80])
def test_commands_fit_the_width_on_real_results(caltrop, lab, monkeypatch, width):
    import_results(Path(__file__).parents[2] / "results/reference", store=lab.store)
    monkeypatch.setenv("COLUMNS", str(width))
    [(answer,)] = lab.sql("SELECT min(id) FROM responses WHERE role = 'student' AND probe = 'libraries'")
    wide = caltrop("sql", "FROM false_versions")[1]
    assert len(wide.splitlines()) < 20_000 / width
    assert {model for (model,) in lab.sql("SELECT model FROM false_versions")} <= set(wide.split())
    for words in (
        ["sql", "FROM false_versions"],
        ["sql", "FROM verdicts"],
        ["sql", "FROM detection WHERE false"],
        ["lineage", answer],
        ["plan", lab.path],
        ["clean"],
        ["key", "new", "--out", "a.key"],
        ["key", "list"],
        ["student", "export", "version-first", "out"],
    ):
        _, out, error = caltrop(*words)
        assert out or error
        assert [
            line for line in (out + error).splitlines() if len(line) > width and " " in line.strip()
        ] == []


def test_no_help_is_cut_short_or_breaks_a_name(caltrop, monkeypatch):
    def paths(command, *words):
        yield words
        for name, inner in getattr(command, "commands", {}).items():
            yield from paths(inner, *words, name)

    monkeypatch.setenv("COLUMNS", "80")
    for words in paths(typer.main.get_command(app)):
        lines = caltrop(*words, "--help")[1].splitlines()
        assert [line for line in lines[1:] if len(line) > 80 or re.search(r"\w-$|[a-z,]\.\.\.$", line)] == []
