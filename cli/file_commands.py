"""Commands that work on files, with no study."""

from pathlib import Path
from typing import Annotated

import typer

from caltrop_cli.options import Json, StoreFolder
from caltrop_cli.terminal import print_json, say


def score(
    benchmark: Annotated[
        str, typer.Option(metavar="FILE", help="A file of problems, or a benchmark's name.")
    ],
    responses: Annotated[str, typer.Option(metavar="FILE", help="Saved answers, with task_id and response.")],
    response_column: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    task_id_column: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Run saved answers against their tests, in a sandbox."""
    from caltrop_core.benchmarks import score_saved
    from caltrop_core.readers import Columns

    found = score_saved(
        benchmark, responses, columns=Columns(response=response_column, task_id=task_id_column)
    )
    if json:
        print_json(found)
        return
    say(f"pass@1 {found.pass_at_1:.1%}: {found.passed} of {found.total} answers passed.")
    say(f"{found.no_code} had no code, {found.timed_out} timed out and {found.truncated} were cut off.")
    say(f"{found.unanswered} of {found.problems} problems had no answer.")
    for model, rate in found.by_model.items():
        say(f"{model}: {rate:.1%}")
    for reason, count in found.skipped.items():
        say(f"{count} rows were skipped ({reason}).")


def releases(
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The file to add to; list it in a study's `releases`.")
    ],
    probes: Annotated[
        str, typer.Option(metavar="FILE", help="Prompts with a `library` column.")
    ] = "builtin:libraries-test",
    index_url: Annotated[str | None, typer.Option(metavar="URL", help="A Python package index.")] = None,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Fetch the probed libraries' releases from a package index."""
    from caltrop_core.errors import InputError
    from caltrop_core.readers import read_prompts
    from caltrop_core.versions.index import fetch_releases

    libraries = sorted({prompt.library for prompt in read_prompts(probes).rows if prompt.library})
    if not libraries:
        raise InputError(f"{probes} has no `library` column, so there is nothing to look up.")
    fetched = fetch_releases(libraries, index_url=index_url, out=out)
    if json:
        return print_json({"file": out, "libraries": len(libraries), "fetched": len(fetched)})
    return say(f"Wrote the releases of {len(fetched)} of {len(libraries)} libraries to {out}")
