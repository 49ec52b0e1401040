"""Starts Prefect and Ray on loopback, unless they are there already, and stops them afterwards."""

import logging
import os
import secrets
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from caltrop_core.errors import CaltropError
from caltrop_core.store import Store
from caltrop_tasks import USER_HOME

_START_SECONDS, _STOP_SECONDS = 180, 5
WORKER_ENVIRONMENT = {
    # Fresh pages for every large tensor cost a CPU model up to a third of its time.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
}


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


@contextmanager
def embedded_services(store: Store) -> Iterator[None]:
    # Read when Ray is imported. Without it, Ray listens on every address.
    os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    # Other users of the machine can reach loopback too.
    os.environ.setdefault("RAY_AUTH_MODE", "token")
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex())
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    from prefect.settings import get_current_settings

    with ExitStack() as stack:
        scratch = Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="caltrop-", ignore_cleanup_errors=True))
        )
        if not get_current_settings().api.url:
            stack.enter_context(_prefect(scratch))
        stack.enter_context(_ray(scratch))
        _await_prefect()
        yield


@contextmanager
def _prefect(scratch: Path) -> Iterator[None]:
    from prefect.settings import temporary_settings

    password = f"caltrop:{secrets.token_hex()}"
    environment = {
        "PREFECT_HOME": str(scratch),
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{scratch}/prefect.db",
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_SERVER_UI_ENABLED": "false",
    }
    with socket.create_server(("127.0.0.1", 0)) as listener, (scratch / "prefect.log").open("wb") as log:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
        server = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("prefect_server.py"), str(listener.fileno())],
            env=os.environ | environment,
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            # Ctrl-C is for the flow, which needs the server while it winds down.
            start_new_session=True,
        )
    client = {"PREFECT_API_URL": url, "PREFECT_API_AUTH_STRING": password, "PREFECT_HOME": str(scratch)}
    try:
        with _environment(client), temporary_settings(dict(client)):  # type: ignore[arg-type]
            try:
                yield
            finally:
                _flush_prefect()
    finally:
        server.kill()
        server.communicate()


def _await_prefect() -> None:
    from prefect import get_client

    with get_client(sync_client=True, httpx_settings={"timeout": _START_SECONDS}) as client:
        if error := client.api_healthcheck():
            raise CaltropError(f"The Prefect server at {client.api_url} does not answer: {error}")


def _flush_prefect() -> None:
    """Prefect's senders would otherwise go on trying the stopped server."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for sender in (EventsWorker, APILogWorker):
        with suppress(TimeoutError):
            sender.drain_all(timeout=_STOP_SECONDS)


@contextmanager
def _ray(scratch: Path) -> Iterator[None]:
    import ray

    if ray.is_initialized():
        yield
        return
    # Ray asks the cloud's metadata service who its provider is, unless its home holds this file.
    (scratch / "ray_bootstrap_config.yaml").write_text("{}")
    homes = {"HOME": str(scratch), USER_HOME: str(Path.home()), "PYTHONUSERBASE": site.getuserbase()}
    with _environment(homes | WORKER_ENVIRONMENT):
        ray.init(
            address="local",
            include_dashboard=False,
            log_to_driver=False,
            logging_level=logging.ERROR,
            object_store_memory=2**29,
        )
    try:
        yield
    finally:
        ray.shutdown()
