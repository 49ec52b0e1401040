"""A temporary folder and the processes that use it. Neither outlives this process, however it ends."""

import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from caltrop_flows.environment import environment

_PREFIX = "CALTROP_SCRATCH_"


@dataclass(frozen=True)
class Scratch:
    folder: Path
    # A process that starts with these ends with the scratch, and so do its descendants.
    variables: dict[str, str]


@contextmanager
def scratch(within: str | None = None) -> Iterator[Scratch]:
    folder, variable = tempfile.mkdtemp(prefix="caltrop-", dir=within), _PREFIX + secrets.token_hex(8)
    janitor = subprocess.Popen(
        [sys.executable, "-P", Path(__file__).with_name("janitor.py"), variable, folder],
        # Neither an outer scratch's janitor nor a signal to our group may end it before its work is done.
        env={name: value for name, value in os.environ.items() if not name.startswith(_PREFIX)},
        start_new_session=True,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
    )
    try:
        # Without SPT_NOENV, Ray's processes write their titles over their environment.
        yield Scratch(Path(folder), {variable: "1", "TMPDIR": folder, "SPT_NOENV": "1"})
    finally:
        janitor.communicate(b"\n")


@contextmanager
def children_end_with_us() -> Iterator[None]:
    """For a library that starts processes and makes temporary folders as it likes."""
    with scratch() as own, environment(own.variables):
        earlier, tempfile.tempdir = tempfile.tempdir, str(own.folder)
        try:
            yield
        finally:
            tempfile.tempdir = earlier
