"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

StudyFile = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's YAML file.")]
StoreFolder = Annotated[
    Path | None,
    typer.Option("--store", metavar="DIR", help="The store's folder. Default: CALTROP_STORE, or .caltrop"),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON, and nothing else.")]
