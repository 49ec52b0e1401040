"""The command that takes a student out of the store."""

from pathlib import Path
from typing import Annotated

import typer

import caltrop
from caltrop_cli.options import Json, StoreFolder
from caltrop_cli.terminal import nearby, print_json, say

app = typer.Typer(
    help="Take a trained student out of the store.", no_args_is_help=True, rich_markup_mode=None
)


@app.command()
def export(
    arm: Annotated[str, typer.Argument(metavar="ARM", help="Its name, or enough of its words.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    study: Annotated[str | None, typer.Option(metavar="NAME", help="The study's name, or its file.")] = None,
    merged: Annotated[bool, typer.Option("--merged", help="Whole weights, in place of the adapter.")] = False,
    trust_remote_code: Annotated[
        bool, typer.Option("--trust-remote-code", help="Let the base model run its own code.")
    ] = False,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Write a folder that transformers and vLLM load, with a card."""
    from caltrop_flows.termination import interrupted_by_sigterm

    with interrupted_by_sigterm():
        made = caltrop.export_student(
            arm, folder, study=study, merged=merged, trust_remote_code=trust_remote_code, store=store
        )
    if json:
        return print_json(made)
    say(f"Wrote the {'merged weights' if merged else 'adapter'} of {made.arm} to {nearby(made.folder)}")
    if made.carries_secret_key:
        say("Its answers can reveal the variants of a secret key. Keep it as private as the key.")
    return say("Its README.md says how it was made, and how to load it.")
