"""Commands that make a key."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from caltrop_cli.options import Json, StoreFolder
from caltrop_cli.terminal import print_json, say

if TYPE_CHECKING:
    from caltrop_core.marks.key import Key

app = typer.Typer(help="Make a secret key for a keyed habit.", no_args_is_help=True, rich_markup_mode=None)


def _public_part(key: "Key", file: Path) -> dict[str, object]:
    return {"key_id": key.id, "commitment": key.commitment, "habit": key.habit, "file": file}


@app.command()
def new(
    out: Annotated[Path, typer.Option(metavar="FILE", help="Only you can read it. It is never overwritten.")],
    habit: Annotated[
        str, typer.Option(metavar="NAME", help="A keyed habit, or its file.")
    ] = "version-first-keyed",
    beacon: Annotated[
        str | None, typer.Option(metavar="NAME", help="A public random value that has not appeared yet.")
    ] = None,
    public_example: Annotated[
        bool, typer.Option("--public-example", help="For published experiments. Gateways refuse it.")
    ] = False,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Draw a key, and print the commitment to publish."""
    from caltrop_core.keys.files import habit_copy_of, new_key

    key = new_key(habit, out, beacon=beacon, public_example=public_example)
    if json:
        print_json(_public_part(key, out) | {"habit_file": habit_copy_of(out)})
        return
    say(f"Wrote the key {key.id} to {out}, and the habit that it commits to beside it. Back up both.")
    say(f"Publish this commitment now, where it gets a timestamp: {key.commitment}")
    if beacon:
        say(f"Once '{beacon}' has appeared: caltrop key seal {out} --value VALUE")


@app.command()
def seal(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    value: Annotated[str, typer.Option(help="The beacon's value, as published.")],
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Complete a key with the value of the beacon that it named."""
    from caltrop_core.keys import seal_key

    key = seal_key(file, value)
    if json:
        return print_json(_public_part(key, file))
    return say(f"The key {key.id} is ready to use.")
