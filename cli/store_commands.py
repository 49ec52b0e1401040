"""Commands that read a store, or move results between stores."""

import shlex
import sys
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from caltrop_cli.options import Json, StoreFolder, TableFormat
from caltrop_cli.terminal import (
    Format,
    chosen_format,
    nearby,
    print_json,
    print_rows,
    print_table,
    say,
    say_verbatim,
)

TABLE_ROWS, TRAINING_ROWS = 1000, 3
StudyName = typer.Argument(metavar="STUDY", help="A study's name, or its file.")


def _name(study: str) -> str:
    from caltrop.calls import name_of

    return name_of(study)


def sql(
    query: str,
    form: TableFormat = None,
    csv: Annotated[bool, typer.Option("--csv", help="Short for --format csv.")] = False,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Run a read-only query."""
    from caltrop_core.store import Store

    form = chosen_format(form, csv=csv, json=json)
    (opened := Store(store)).require()
    names, rows = opened.table(query)
    shown = rows[:TABLE_ROWS] if form == Format.TABLE else rows
    print_table(names, shown, form=form)
    if len(shown) < len(rows):
        say(f"The first {TABLE_ROWS:,} of {len(rows):,} rows. Any other --format prints all.")


def lineage(
    answer: Annotated[str, typer.Argument(metavar="ID", help="An id from the view `responses`.")],
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Trace an answer back to its student and training rows."""
    from caltrop_core.store import Store
    from caltrop_core.store.lineage import lineage as trace

    found = trace(answer, store=Store(store))
    if json:
        print_json(found)
        return
    reply, student = found["answer"], found["student"]
    model = found["arms"][0]["model"] if student else reply["generator"].get("model")
    say(f"Answer {reply['id']} ({reply['status']}) by {model}")
    for name in ("prompt", "response"):
        say(f"{name.title()}:\n{textwrap.indent(reply[name] or '', '  ')}")
    shown = ("study", "arm", "stage", "probe")
    print_rows([{name: arm[name] for name in shown} for arm in found["arms"]], title="Asked in")
    if student:
        rows = found["training_rows"]
        say(f"\nAdapter {student['adapter']}: {student['examples']} rows, loss {student['losses'][-1]:.3f}")
        shown = ("teacher_reply_id", "prompt", "teacher_reply", "trained_on")
        print_rows(
            [
                {name: textwrap.shorten(row[name] or "", 200) for name in shown}
                for row in [row for row in rows if not row["dropped"]][:TRAINING_ROWS]
            ],
            title=f"The first training rows. --json has all {len(rows):,}, with dropped rows and rewrites.",
        )


def report(
    study: Annotated[str | None, StudyName] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE")] = None,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Write a study's HTML page, and its figures as SVG and PNG."""
    from caltrop_cli.report import write_report
    from caltrop_core.store import Store

    page = write_report(Store(store), study and _name(study), out=out)
    if json:
        return print_json({"report": page})
    return say(f"Report: {nearby(page)}")


def export(
    study: Annotated[str, StudyName],
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Write a study's results as Parquet.

    Adapters and the text of other people's benchmarks stay behind.
    """
    from caltrop_core.store import Store
    from caltrop_core.store.exchange import export_study

    rows = export_study(_name(study), folder, store=Store(store))
    if json:
        return print_json({"folder": folder, "rows": rows})
    return say(f"Wrote {sum(rows.values()):,} rows to {folder}")


def import_(
    folder: Annotated[Path, typer.Argument(metavar="DIR")], store: StoreFolder = None, json: Json = False
) -> None:
    """Add exported results to the store. They count as done."""
    from caltrop_core.store import Store
    from caltrop_core.store.exchange import import_results

    study = import_results(folder, store=Store(store))
    if json:
        return print_json({"study": study})
    say(f"Imported {study}.")
    return say_verbatim(f"Next: caltrop report {shlex.quote(study)}")


def clean(
    forget: Annotated[
        list[str] | None, typer.Option(metavar="STUDY", help="Remove this study too. May be repeated.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Remove without asking.")] = False,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Show the store's size, and offer to remove what no study uses."""
    from rich.filesize import decimal

    from caltrop_core.store import Store, cleaning

    opened, names = Store(store), list(map(_name, forget or ()))
    found = cleaning.holdings(store=opened, forget=names)
    has_unused = bool(found.unused_rows or found.unused_files)
    if not json:
        print_rows([{"part": part, "size": decimal(size)} for part, size in found.bytes.items() if size])
        say(f"Studies: {', '.join(found.studies) or 'none'}")
        print_rows([{"table": table, "unused rows": count} for table, count in found.unused_rows.items()])
        say(f"Unused files: {len(found.unused_files)}, {decimal(sum(found.unused_files.values()))}.")
        if found.unused_dollars:
            say(f"The unused replies cost ${found.unused_dollars:,.2f}.")
    if has_unused and not (yes or json) and sys.stdin.isatty():
        cleaning.require_finished(found, names)
        yes = typer.confirm("Remove what is unused?")
    if removes := has_unused and yes:
        found = cleaning.clean(store=opened, forget=names)
    if json:
        return print_json(asdict(found) | {"removed": removes})
    return say("Removed." if removes else "Nothing was removed." + " --yes removes it." * has_unused)
