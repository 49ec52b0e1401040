"""The host's side of a sandbox."""

import contextlib
import json
import marshal
import subprocess
import sys
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from types import CodeType
from typing import Self

from caltrop_core.errors import CaltropError
from caltrop_core.sandbox.limits import Limits
from caltrop_core.sandbox.namespaces import SandboxUnavailableError, start_server
from caltrop_core.sandbox.syscalls import syscall_filters

_Server = subprocess.Popen[bytes]


@dataclass(frozen=True)
class Run:
    finished: bool
    """Every step ran to its end. An exit, with any status, is not that."""
    timed_out: bool
    seconds: float
    """Processor time."""
    error: str


class Sandbox:
    """Runs programs one after another, each in a fresh fork of a warm interpreter.

    Use one for each thread. `close` may be called from any thread, and ends a running program.
    """

    def __init__(self, limits: Limits | None = None) -> None:
        self._limits = limits or Limits()
        self._server: _Server | None = None
        self._closed = False
        self._lock = threading.Lock()

    def run(self, steps: Sequence[str | CodeType], *, seconds: float) -> Run:
        """Executes the steps in order, in one module, within `seconds` of processor time."""
        reply = _ask(self._running(), (list(steps), seconds))
        if not reply:
            self._discard()
            raise CaltropError("The sandbox was stopped from outside while it ran a program. Run again.")
        fields = json.loads(reply)
        if fields.pop("used_scratch"):
            self._discard()  # a new file system is surer than cleaning up after a program
        return Run(**fields)

    def start(self) -> None:
        """Raises `SandboxUnavailableError` now, instead of at the first program."""
        self._running()

    def _running(self) -> _Server:
        with self._lock:
            if self._closed:
                raise CaltropError("The sandbox is closed.")
            self._server = self._server or _start(self._limits)
            return self._server

    def close(self) -> None:
        self._closed = True
        self._discard()

    def _discard(self) -> None:
        with self._lock:
            if self._server:
                _stop(self._server)
            self._server = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def require_sandbox() -> None:
    """Raises `SandboxUnavailableError`, which says how to get one, unless a sandbox works here."""
    _stop(_start(Limits()))


def _start(limits: Limits) -> _Server:
    if sys.platform != "linux":
        raise SandboxUnavailableError("this system is not Linux")
    try:
        rules = syscall_filters()
        server = start_server(limits)
    except (ImportError, OSError, RuntimeError) as error:
        raise SandboxUnavailableError(str(error)) from error
    # A sandbox in which nothing can finish must be a refusal, not a benchmark full of failures.
    reply = _ask(server, (asdict(limits), rules), (["import decimal"], 10.0))
    if reply and json.loads(reply)["finished"]:
        return server
    complaint = _stop(server).strip().rpartition("\n")[2]
    raise SandboxUnavailableError(json.loads(reply)["error"] if reply else complaint.rstrip("."))


def _ask(server: _Server, *messages: tuple[object, object]) -> bytes:
    """The server's reply, which is empty if it has gone."""
    assert server.stdin
    assert server.stdout
    try:
        server.stdin.write(b"".join(marshal.dumps(message) for message in messages))  # type: ignore[arg-type]
        server.stdin.flush()
        return server.stdout.readline()
    except (BrokenPipeError, ValueError):
        return b""


def _stop(server: _Server) -> str:
    """Ends the server, and returns what it wrote to standard error."""
    assert server.stdin
    assert server.stderr
    with contextlib.suppress(BrokenPipeError):
        server.stdin.close()
    with server:
        return server.stderr.read().decode(errors="replace")
