"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from caltrop_cli.terminal import Format

StudyFile = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's YAML file.")]
StoreFolder = Annotated[
    Path | None,
    typer.Option("--store", metavar="DIR", help="The store's folder. Default: CALTROP_STORE, or .caltrop"),
]
Executor = Annotated[
    str, typer.Option(metavar="NAME", help="ray (through Prefect), or inline (in this process).")
]
RayAddress = Annotated[
    str | None, typer.Option(metavar="URL", help="A Ray cluster to run on. Default: CALTROP_RAY_ADDRESS")
]
Shared = Annotated[
    str | None,
    typer.Option(
        metavar="PLACE",
        envvar="CALTROP_SHARED",
        help="A mount or s3://BUCKET/PREFIX that all workers reach. The store remembers it.",
    ),
]
MaxDollars = Annotated[
    float | None, typer.Option(help="A cap on this run's spending, in place of the study's.")
]
TableFormat = Annotated[
    Format | None,
    typer.Option("--format", metavar="NAME", help="table (the default), markdown, latex, csv or json."),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON, and nothing else.")]
