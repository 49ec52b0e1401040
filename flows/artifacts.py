"""What a run leaves in Prefect's UI. Names are escaped, and no model's text is among it."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.runtime import flow_run

from caltrop_core.store import Store
from caltrop_core.store.summary import by_point, subject_of, summary
from caltrop_core.store.tables import Rows


def named_after(parameter: str) -> Callable[[], str]:
    """Names a flow's run after the file in one of its parameters."""
    return lambda: Path(flow_run.parameters[parameter]).stem


def as_text(text: str) -> str:
    """Markdown lets any ASCII punctuation be escaped, which also keeps an address from becoming a link."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))


def _key(subject: str, title: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", f"{subject} {title}".lower()).strip("-")


def table(subject: str, title: str, rows: Rows) -> None:
    if rows:
        rounded = [
            {
                name: float(f"{value:.4g}") if isinstance(value, float) else value
                for name, value in row.items()
            }
            for row in rows
        ]
        create_table_artifact(rounded, key=_key(subject, title), description=as_text(f"{subject}: {title}"))


def page(subject: str, title: str, sections: Iterable[tuple[str, Iterable[str]]]) -> None:
    """Each section is a heading and its lines."""
    text = "\n\n".join(
        "\n".join([f"### {as_text(heading)}", "", *(f"- {as_text(line)}" for line in lines)])
        for heading, lines in sections
    )
    if text:
        create_markdown_artifact(text, key=_key(subject, title), description=as_text(f"{subject}: {title}"))


def of_study(store: Store, study: str) -> None:
    tables = summary(store, study)
    for view, rows in tables.items():
        table(study, view, rows)
    unfinished = "SELECT arm, status FROM arms WHERE study = ? AND status <> 'done'"
    table(study, "unfinished arms", by_point(store, study, {"arms": unfinished})["arms"])
    verdicts = (
        (
            subject_of(row),
            [
                *(
                    f"{name.replace('_', ' ')}: {row[name]}"
                    for name in ("is_caltrop", "proved", "harmful", "detectable")
                    if row[name] and (name, row["aim"]) != ("is_caltrop", "proof")
                ),
                row["reason"],
            ],
        )
        for row in tables["verdicts"]
    )
    page(study, "verdict", verdicts)
