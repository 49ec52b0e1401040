"""The `caltrop` command."""

import io
import sys
from typing import Annotated

import typer

from caltrop_cli import (
    audit_commands,
    compare_command,
    design_command,
    discover_command,
    file_commands,
    habit_commands,
    key_commands,
    serve_command,
    store_commands,
    student_command,
    study_commands,
)
from caltrop_cli.quiet import quieten_libraries
from caltrop_cli.terminal import say, warn
from caltrop_core.errors import CaltropError, InputError

app = typer.Typer(
    help="Plant a reasoning habit in a model, and measure what it does to those who distil it.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # Its tracebacks can show local variables, which may hold a key.
    pretty_exceptions_enable=False,
)
for command in (
    study_commands.init,
    study_commands.plan,
    study_commands.run,
    discover_command.discover,
    design_command.design,
    study_commands.preflight,
    serve_command.serve,
    audit_commands.audit,
    audit_commands.verify,
    store_commands.report,
    compare_command.compare,
    store_commands.sql,
    store_commands.lineage,
    store_commands.export,
    store_commands.import_,
    store_commands.clean,
    file_commands.score,
    file_commands.releases,
):
    # A query may open with a comment, which looks like an option.
    parsing = {"ignore_unknown_options": command is store_commands.sql}
    app.command(command.__name__.rstrip("_"), context_settings=parsing)(command)
app.add_typer(habit_commands.app, name="habit")
app.add_typer(key_commands.app, name="key")
app.add_typer(student_command.app, name="student")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        say(f"caltrop {version('caltrop')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None: ...


def main() -> None:
    quieten_libraries()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="caltrop")
    except (CaltropError, OSError) as error:
        warn(f"Error: {error}")
        is_path = isinstance(
            error, FileNotFoundError | FileExistsError | NotADirectoryError | IsADirectoryError
        )
        sys.exit(2 if isinstance(error, InputError) or is_path else 1)
