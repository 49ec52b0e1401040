"""Starts a Prefect server on loopback, with a password, unless one is configured."""

import fcntl
import os
import secrets
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import StrEnum
from pathlib import Path

from caltrop_core.errors import CaltropError, InputError
from caltrop_flows.environment import environment
from caltrop_flows.scratch import Scratch, scratch
from caltrop_flows.termination import interrupted_by_sigterm

_START_SECONDS, _STOP_SECONDS = 180, 5
PASSWORD_FILE = "password"
_KIND_VARIABLE = "CALTROP_PREFECT_SERVER"


class Server(StrEnum):
    """Whose Prefect server a run reports to."""

    CONFIGURED = "configured"
    # Ours, with its UI and links to reports.
    LASTING = "lasting"
    # Ours, unseen, and gone with the run.
    PASSING = "passing"

    @classmethod
    def current(cls) -> "Server":
        return cls(os.environ.get(_KIND_VARIABLE, cls.CONFIGURED))


@contextmanager
def prefect_session(*, home: Path | None = None, port: int = 0) -> Iterator[None]:
    """With a `home`, the server keeps its runs there, and has its UI and its scheduler."""
    from prefect.settings import get_current_settings

    with interrupted_by_sigterm(), ExitStack() as stack:
        if not get_current_settings().api.url:
            if home:
                stack.enter_context(_alone_in(home))
            stack.enter_context(_server(stack.enter_context(scratch()), home, port))
        yield


@contextmanager
def _alone_in(home: Path) -> Iterator[None]:
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    with (home / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"Another `caltrop serve` uses {home}. Stop it, or name another store."
            ) from None
        yield


def _password(home: Path) -> str:
    if not (path := home / PASSWORD_FILE).exists():
        path.touch(mode=0o600)
        path.write_text(f"caltrop:{secrets.token_hex(16)}")
    return path.read_text().strip()


@contextmanager
def _server(passing: Scratch, lasting: Path | None, port: int) -> Iterator[None]:
    from prefect.settings import temporary_settings

    home, is_lasting = lasting or passing.folder, lasting is not None
    kind = Server.LASTING if is_lasting else Server.PASSING
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port} ({error}). Choose another with --port.") from None
    password, url = _password(home), f"http://127.0.0.1:{listener.getsockname()[1]}/api"
    client = {"PREFECT_API_URL": url, "PREFECT_API_AUTH_STRING": password, "PREFECT_HOME": str(home)}
    if not is_lasting:
        client["PREFECT_LOGGING_TO_API_ENABLED"] = "false"
    own = {
        "PREFECT_HOME": str(home),
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{home}/prefect.db",
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_SERVER_UI_ENABLED": str(is_lasting),
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    }
    script = Path(__file__).with_name("prefect_server.py")
    with listener, (home / "prefect.log").open("wb") as log:
        server = subprocess.Popen(
            [sys.executable, "-P", script, str(listener.fileno()), kind],
            env=os.environ | passing.variables | own,
            pass_fds=[listener.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            # Ctrl-C is for the flow, which needs the server while it winds down.
            start_new_session=True,
        )
    try:
        with environment(client | {_KIND_VARIABLE: kind}), temporary_settings(dict(client)):  # type: ignore[arg-type]
            try:
                yield
            finally:
                _flush()
    finally:
        if is_lasting:
            server.terminate()
            with suppress(subprocess.TimeoutExpired):
                server.wait(_STOP_SECONDS)
        server.kill()
        server.wait()


def await_prefect() -> str:
    """Returns the address of the API, once it answers."""
    from prefect import get_client

    with get_client(sync_client=True, httpx_settings={"timeout": _START_SECONDS}) as client:
        if error := client.api_healthcheck():
            raise CaltropError(f"The Prefect server at {client.api_url} does not answer: {error}")
        return str(client.api_url)


def _flush() -> None:
    """Prefect's senders would otherwise go on trying the stopped server."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for sender in (EventsWorker, APILogWorker):
        with suppress(TimeoutError):
            sender.drain_all(timeout=_STOP_SECONDS)
