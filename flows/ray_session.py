"""Joins a Ray cluster by its address, or starts a private Ray on loopback."""

import gc
import importlib
import logging
import os
import secrets
import site
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from caltrop_core.errors import CaltropError, InputError
from caltrop_flows.environment import environment
from caltrop_flows.scratch import scratch
from caltrop_flows.termination import interrupted_by_sigterm
from caltrop_tasks import USER_HOME

ADDRESS_VARIABLE = "CALTROP_RAY_ADDRESS"
WORKER_ENVIRONMENT = {
    # Fresh pages for every large tensor cost a CPU model up to a third of its time.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    # Several workers on one training meet on loopback too.
    "GLOO_SOCKET_IFNAME": "lo",
    "NCCL_SOCKET_IFNAME": "lo",
}
_CONNECT_SECONDS, _CONNECT_TRIES = 10, 4
# A socket's path has at most 107 bytes, of which Ray's own names take 64.
_SOCKET_FOLDER_BYTES = 43
_QUIET = {"log_to_driver": False, "logging_level": logging.ERROR}


def cluster_address(given: str | None) -> str | None:
    return given or os.environ.get(ADDRESS_VARIABLE) or None


@contextmanager
def ray_session(address: str | None) -> Iterator[None]:
    """Leaves a Ray that this process has joined already as it is."""
    if not address:
        # Read when Ray is imported. Without it, Ray listens on every address.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        # Other users of the machine can reach loopback too.
        os.environ.setdefault("RAY_AUTH_MODE", "token")
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex())
    # Ray would treat SIGTERM as a crash, and abort.
    os.environ.setdefault("RAY_DISABLE_FAILURE_SIGNAL_HANDLER", "1")
    import ray

    with interrupted_by_sigterm() as reclaim_sigterm, ExitStack() as stack:
        if not ray.is_initialized():
            stack.enter_context(_joined(address) if address else _started())
            reclaim_sigterm()
            if not address:
                _warm_up()
        yield


@contextmanager
def _started() -> Iterator[None]:
    import ray

    with ExitStack() as stack:
        home = sockets = stack.enter_context(scratch())
        if (named := os.environ.get("RAY_TMPDIR")) or len(bytes(home.folder)) > _SOCKET_FOLDER_BYTES:
            sockets = stack.enter_context(scratch(named or "/tmp"))
        # Ray asks the cloud's metadata service who its provider is, unless its home holds this file.
        (home.folder / "ray_bootstrap_config.yaml").write_text("{}")
        homes = {"HOME": str(home.folder), USER_HOME: str(Path.home()), "PYTHONUSERBASE": site.getuserbase()}
        own = {"include_dashboard": False, "object_store_memory": 2**29, "_temp_dir": str(sockets.folder)}
        stack.callback(ray.shutdown)
        with environment(sockets.variables | home.variables | homes | WORKER_ENVIRONMENT):
            ray.init(address="local", **own, **_QUIET)  # type: ignore[arg-type]
        yield


def _warm_up() -> None:
    """A worker imports what its tasks will need, while this process imports the flow's part."""
    import ray

    def load() -> None:
        # Imports make many objects, and no garbage.
        gc.disable()
        importlib.import_module("prefect.task_engine")
        importlib.import_module("caltrop_tasks.stages")
        gc.freeze()
        gc.enable()

    loaded = ray.remote(num_cpus=0)(load).remote()
    for module in ("prefect.flow_engine", "caltrop_tasks.launch"):
        importlib.import_module(module)
    # A task that came sooner would get another worker.
    ray.wait([loaded])


@contextmanager
def _joined(address: str) -> Iterator[None]:
    import ray

    if address != "auto":
        _knock(address)
    with ExitStack() as stack:
        stack.callback(ray.shutdown)
        try:
            _connect(address, _CONNECT_TRIES)
        except (ConnectionError, RuntimeError, ValueError, ImportError, ray.exceptions.RayError) as error:
            raise CaltropError(f"Cannot join the Ray cluster at {address}: {error}") from None
        yield


def _connect(address: str, tries: int) -> None:
    import ray

    try:
        ray.init(address=address, **_QUIET)  # type: ignore[arg-type]
    except ConnectionAbortedError:
        # The head forks a server for each `ray://` client, and now and then gRPC crashes in that fork.
        if tries == 1:
            raise
        ray.shutdown()
        _connect(address, tries - 1)


def _knock(address: str) -> None:
    """Ray itself would try a wrong address for minutes."""
    try:
        url = urlsplit(address if "://" in address else f"//{address}")
        if url.scheme not in ("", "ray") or not (url.hostname and url.port):
            raise ValueError
        socket.create_connection((url.hostname, url.port), _CONNECT_SECONDS).close()
    except ValueError:
        raise InputError("A Ray address is HOST:PORT, ray://HOST:PORT or auto.") from None
    except OSError as error:
        raise InputError(f"No Ray cluster answers at {address} ({error}). Check the address.") from None
