"""Runs of the command in a process of their own."""

import os
import socket
import subprocess
import sys
import time

from caltrop_core.scheduler.cache import Cache
from caltrop_core.scheduler.inline import inline_executor
from caltrop_core.scheduler.job import Job
from caltrop_core.scheduler.scheduler import Scheduler


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def start(lab, *options, under=(), **environment):
    command = [sys.executable, "-m", "caltrop_cli", "run", lab.path, "--store", lab.store.folder, *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*under, *command], env=os.environ | environment, start_new_session=True, **pipes)


def wait_until(condition, run, seconds=200):
    deadline = time.monotonic() + seconds
    while not condition():
        assert run.poll() is None, run.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.2)


def finish(run, status=0):
    """Returns what the run wrote to standard error."""
    _, error = run.communicate(timeout=900)
    assert run.returncode == status, error
    assert "Traceback" not in error
    return error


def worked_out(store, work, *, max_failed=0, max_dollars=None):
    """What `work` returns for a job, once all that it waits for is done."""
    results, job = [], Job(name="test", cache=Cache(store), max_failed=max_failed)
    scheduler = Scheduler(job.cache, [job], lambda job: results.append(work(job)))
    with inline_executor(store.files, max_dollars=max_dollars) as executor:
        scheduler.run(executor, changes=job.cache.take_unsaved)
    scheduler.raise_failures()
    return results[-1]
