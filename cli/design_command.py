"""The command that fits a house style to logged traffic."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import caltrop
from caltrop_cli.options import Json, StoreFolder
from caltrop_cli.terminal import print_json, say, say_verbatim

Name = Annotated[str | None, typer.Option(metavar="NAME")]


def design(
    traffic: Annotated[str, typer.Option(metavar="FILE", help="Logged prompts, with or without replies.")],
    out: Annotated[Path, typer.Option(metavar="DESIGN.yaml", help="It is never overwritten.")],
    choices: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own choices, in YAML.")] = None,
    base: Annotated[str, typer.Option(metavar="NAME", help="The design to pick from.")] = "quiet-code",
    habit: Annotated[
        str | None, typer.Option(metavar="NAME", help="A caltrop to plant too, such as version-first.")
    ] = None,
    words: Annotated[int, typer.Option(help="The most that the style may add to a system prompt.")] = 250,
    keys: Annotated[int, typer.Option(help="How many keys an audit will have to allow for.")] = 1,
    name: Name = None,
    prompt_column: Name = None,
    response_column: Name = None,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Fit a keyed house style to your traffic, and forecast a proof."""
    from caltrop_core.readers import Columns

    columns = Columns(prompt=prompt_column, response=response_column)
    made = caltrop.design(
        traffic,
        out,
        choices=choices,
        base=base,
        habit=habit,
        name=name,
        words=words,
        keys=keys,
        columns=columns,
    )
    if json:
        return print_json(made)
    size = f"{len(made.choices)} choices in at most {made.words} words"
    say(f"Wrote {made.file}: {size}, and {made.probes} probes.")
    say(f"It was fitted to {made.exchanges:,} requests. {len(made.left_out)} choices were left out.")
    for reason, count in made.skipped.items():
        say(f"{count} rows were skipped ({reason}).")
    say("\nThis is a forecast, from curves measured on one teacher and small students:")
    say(f"  Coverage: about {made.coverage:.0%} of replies will hold a variant.")
    growth = f"{made.reply_growth - 1:.0%} more in a short reply"
    say(f"  Added tokens: about {made.added_prompt_tokens} in each request, and {growth}.")
    for need in made.needs:
        rows = f"about {need.marked_rows:,} marked rows" if need.marked_rows else "more choices"
        beyond = " (outside what was measured)" if need.is_extrapolated and need.marked_rows else ""
        say(f"  A proof from {need.queries} queries needs {rows}{beyond}.")
    say("  Students vary, so allow three times the rows, and more for dilution or rewriting.")
    return say_verbatim(f"\nNext: caltrop key new --habit {shlex.quote(str(made.file))} --out FILE")
