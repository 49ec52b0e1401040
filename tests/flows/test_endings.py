"""However a command ends, it leaves no process and no temporary folder."""

import os
import signal
import subprocess
import sys
import time

import httpx
import psutil
import pytest
from chat_server import Answer
from lab import obedient
from runs import free_port, start, wait_until


def assert_nothing_is_left(processes, temporary):
    deadline = time.monotonic() + 20

    def left():
        alive = [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]
        return [p.name() for p in alive] + [path.name for path in temporary.iterdir()]

    while left() and time.monotonic() < deadline:
        time.sleep(0.2)
    assert left() == []


@pytest.fixture
def temporary(tmp_path):
    """Its path is too long for Ray's sockets."""
    (folder := tmp_path / "temporary").mkdir()
    return folder


@pytest.mark.cluster
@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_a_killed_run(lab, temporary, kill):
    lab.server.respond = lambda body: Answer(obedient(body), delay=600)
    run = start(lab, TMPDIR=str(temporary))
    wait_until(lambda: lab.server.requests, run)
    processes = psutil.Process(run.pid).children(recursive=True)
    [raylet] = [process for process in processes if process.name() == "raylet"]
    [sockets] = [word.partition("=")[2] for word in raylet.cmdline() if word.startswith("--temp_dir=")]
    kill(run.pid, signal.SIGKILL)
    run.wait()
    assert_nothing_is_left(processes, temporary)
    assert not os.path.exists(sockets)  # noqa: PTH110


@pytest.mark.cluster
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_serve_stopped_during_a_run(lab, temporary, stop):
    lab.server.respond = lambda body: Answer(obedient(body), delay=600)
    options = ["--study", lab.path, "--store", lab.store.folder, "--port", str(port := free_port())]
    with (lab.folder / "serve.log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "caltrop_cli", "serve", *options],
            env=os.environ | {"TMPDIR": str(temporary), "PREFECT_RUNNER_POLL_FREQUENCY": "1"},
            stdout=subprocess.PIPE,
            stderr=log,
        )
    try:
        server.stdout.readline()
        password = tuple((lab.store.folder / "prefect/password").read_text().split(":"))
        api = httpx.Client(base_url=f"http://127.0.0.1:{port}/api", auth=password, timeout=60)
        deployment = api.get("/deployments/name/study/run-a-study").json()["id"]
        api.post(f"/deployments/{deployment}/create_flow_run", json={}).raise_for_status()
        wait_until(lambda: lab.server.requests, server)
        processes = psutil.Process(server.pid).children(recursive=True)
        server.send_signal(stop)
        server.wait(90)
    finally:
        server.kill()
    assert_nothing_is_left(processes, temporary)
    assert "SystemError" not in (lab.folder / "serve.log").read_text()


WAITING_ON_RAY = """
import os, signal, time
from prefect.utilities.engine import capture_sigterm
from caltrop_flows.ray_session import ray_session

driver = os.getpid()

def terminate():
    os.kill(driver, signal.SIGTERM)
    time.sleep(20)

# As in a run: the flow installs Prefect's handler, and joins the session again.
with ray_session(None), capture_sigterm(), ray_session(None):
    import ray

    ray.get(ray.remote(terminate).remote())
"""


@pytest.mark.cluster
def test_sigterm_inside_a_call_to_ray_prints_nothing():
    done = subprocess.run([sys.executable, "-c", WAITING_ON_RAY], capture_output=True, text=True, timeout=200)
    assert (done.stderr, done.returncode) == ("", 143)
