"""Once its parent is done or dead, ends the processes that carry a variable, and removes a folder."""

import os
import shutil
import sys
import time
from contextlib import suppress

import psutil

_PATIENCE_SECONDS = 30


def _killed_any(variable: str) -> bool:
    # Orphans lose their parent, and Ray's workers leave their process group, but each keeps its environment.
    ours = [p for p in psutil.process_iter(["environ"]) if variable in (p.info["environ"] or ())]
    for process in ours:
        with suppress(psutil.Error):
            process.kill()
    return bool(ours)


if __name__ == "__main__":
    variable, folder = sys.argv[1:]
    os.read(sys.stdin.fileno(), 1)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while _killed_any(variable) and time.monotonic() < deadline:
        time.sleep(0.05)
    shutil.rmtree(folder, ignore_errors=True)
