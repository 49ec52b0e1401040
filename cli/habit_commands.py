"""Commands on habits."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from caltrop_cli.options import Json, StoreFolder
from caltrop_cli.terminal import print_json, say, say_verbatim

app = typer.Typer(help="Work with habits.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def export(
    study: Annotated[Path, typer.Argument(metavar="STUDY.yaml")],
    habit: Annotated[str, typer.Argument(metavar="HABIT")],
    out: Annotated[Path, typer.Argument(metavar="FILE")],
    point: Annotated[str | None, typer.Option(help="Of a sweep, the point whose detector to take.")] = None,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Write a habit with the detector that a study has learned for it."""
    from caltrop.calls import export_habit

    written = export_habit(study, habit, out, point=point, store=store)
    if json:
        return print_json({"habit": out, "detector_id": written.detector_id})
    say(f"Wrote {out}.")
    return say_verbatim(f"Next: caltrop audit --habit {shlex.quote(str(out))} --responses FILE")
