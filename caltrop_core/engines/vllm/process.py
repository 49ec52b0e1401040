"""vLLM in a process group of its own.

Ending the group is the one sure way to get the GPU's memory back. It also lets vLLM live in another
environment, which it must, since it needs a FastAPI that Prefect refuses.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from caltrop_core.errors import CaltropError, InputError

PYTHON_VARIABLE = "CALTROP_VLLM_PYTHON"
_ENVIRONMENT = {
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "NCCL_SOCKET_IFNAME": "lo",
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
    "VLLM_WORKER_MULTIPROC_METHOD": "spawn",
    "VLLM_LOGGING_LEVEL": "ERROR",
}
_LOG_LINES, _END_SECONDS = 12, 10


def vllm_python() -> str:
    named = os.environ.get(PYTHON_VARIABLE)
    python = shutil.which(named) if named else sys.executable if find_spec("vllm") else None
    if not python:
        raise InputError(
            "`engine: vllm` needs the `vllm` extra, in an environment of its own. "
            f"Install it there, and set {PYTHON_VARIABLE} to that environment's Python."
        )
    return python


class VllmProcess:
    def __init__(self) -> None:
        python = vllm_python()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        ours, theirs = os.pipe()
        self._replies = os.fdopen(ours)
        self._process = subprocess.Popen(
            [python, "-P", Path(__file__).with_name("server.py"), str(theirs)],
            env=_ENVIRONMENT | dict(os.environ),
            pass_fds=[theirs],
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=self._log,
            text=True,
            start_new_session=True,
        )
        os.close(theirs)
        self.pid, self.is_open = self._process.pid, True

    def run(self, job: dict[str, Any]) -> Iterator[dict[str, Any]]:
        assert self._process.stdin
        # If it has ended, reading says why.
        with suppress(BrokenPipeError):
            print(json.dumps(job), file=self._process.stdin, flush=True)
        for line in self._replies:
            if (reply := json.loads(line)) is None:
                return
            yield reply
        self._log.seek(0)
        last = self._log.read().decode(errors="replace").splitlines()[-_LOG_LINES:]
        self.close()
        raise CaltropError("\n  ".join(["vLLM stopped. Its last words:", *last]))

    def close(self) -> None:
        """Returns once every process of the group is gone."""
        if not self.is_open:
            return
        self.is_open, deadline = False, time.monotonic() + _END_SECONDS
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self._process.communicate()
        with suppress(ProcessLookupError):
            while time.monotonic() < deadline:
                os.killpg(self.pid, 0)
                time.sleep(0.05)
        self._replies.close()
        self._log.close()
