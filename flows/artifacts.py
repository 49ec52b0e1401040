"""What a run leaves in Prefect's UI. Names are escaped, and no model's text is among it."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import Self

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact, create_table_artifact

from caltrop_core.store import Store
from caltrop_core.store.conclusions import conclusions
from caltrop_core.store.searches import is_search, search_conclusions, search_summary
from caltrop_core.store.summary import by_point, summary
from caltrop_core.store.tables import Rows
from caltrop_core.text.escaping import harmless
from caltrop_flows import pages
from caltrop_flows.prefect_session import Server


@dataclass(frozen=True)
class Conclusion:
    # Plain text.
    paragraphs: list[str] = field(default_factory=list)
    tables: dict[str, Rows] = field(default_factory=dict)
    # The report: an HTML file that needs no other.
    page: Path | None = None

    def opening_with(self, *paragraphs: str) -> Self:
        return replace(self, paragraphs=[*paragraphs, *self.paragraphs])


def _on_one_line(text: str) -> str:
    return harmless(" ".join(text.split()))


def as_html(text: str) -> str:
    """Markdown leaves a block of HTML alone. With escapes only, it would still make links of addresses."""
    return f"<p>{escape(_on_one_line(text))}</p>"


def key_of(subject: str, title: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", f"{subject} {title}".lower()).strip("-")


def leave(subject: str, conclusion: Conclusion) -> None:
    """Call inside a flow."""
    for title, rows in conclusion.tables.items():
        rounded = [
            {n: float(f"{v:.4g}") if isinstance(v, float) else v for n, v in row.items()} for row in rows
        ]
        if rounded:
            create_table_artifact(rounded, key_of(subject, title), as_html(f"{subject}: {title}"))
    lines = conclusion.paragraphs or ["The run has no results."]
    lines = lines + [f"The report is in {conclusion.page}"] * bool(conclusion.page)
    blocks = list(map(as_html, lines))
    if conclusion.page and Server.current() == Server.LASTING:
        blocks.insert(0, f'<p><a href="{pages.link_to(conclusion.page)}">Open the report</a></p>')
    for line in lines:
        get_run_logger().info("%s", _on_one_line(line))
    create_markdown_artifact("\n\n".join(blocks), key_of(subject, "conclusion"), as_html(lines[0]))


def of_study(store: Store, study: str) -> Conclusion:
    """Also writes its report."""
    if not store.points_of(study):
        return Conclusion()
    unfinished = {"unfinished arms": "SELECT arm, status FROM arms WHERE study = ? AND status <> 'done'"}
    found = Conclusion(conclusions(store, study), summary(store, study) | by_point(store, study, unfinished))
    return _with_report(found, store, study)


def of_search(store: Store, search: str) -> Conclusion:
    """Also writes its report. Instructions are left out, since a model may have written them."""
    if not (is_search(store, search) and store.points_of(search)):
        return Conclusion()
    tables = search_summary(store, search)
    paragraphs, rows = search_conclusions(tables), tables["candidates"]
    shown = [{name: row[name] for name in row if name not in ("instruction", "reason")} for row in rows]
    return _with_report(Conclusion(paragraphs, tables | {"candidates": shown}), store, search)


def _with_report(found: Conclusion, store: Store, study: str) -> Conclusion:
    # The page belongs to the command line, which a flow may not import.
    command = [sys.executable, "-P", "-m", "caltrop_cli", "report", "--json", f"--store={store.folder}"]
    done = subprocess.run([*command, "--", study], capture_output=True, text=True, check=False)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        return replace(found, paragraphs=[*found.paragraphs, f"The report could not be written. {cause}"])
    return replace(found, page=Path(json.loads(done.stdout)["report"]))
