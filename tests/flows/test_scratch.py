import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

# The grandchild leaves its parent, its group and its session, and goes on writing.
OWNER = """
import os, subprocess, sys, time
from caltrop_flows.scratch import scratch
from caltrop_flows.termination import interrupted_by_sigterm

with interrupted_by_sigterm(), scratch() as own:
    stray = 'while :; do mkdir -p "$TMPDIR/again"; sleep 0.01; done >/dev/null 2>&1 & echo $!'
    subprocess.run(stray, shell=True, env=os.environ | own.variables, start_new_session=True)
    try:
        sys.stdin.read()
    except KeyboardInterrupt as error:
        raise SystemError("what compiled code makes of a signal") from error
"""


@pytest.mark.parametrize(("stop", "status"), [(None, 0), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_no_process_or_folder_outlives_its_owner_and_no_other_is_touched(tmp_path, stop, status):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    variables = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(["cat"], env=variables | {"CALTROP_SCRATCH_other": "1"}, **pipes) as bystander:
        owner = subprocess.Popen(
            [sys.executable, "-c", OWNER], env=variables, start_new_session=True, **pipes
        )
        stray = psutil.Process(int(owner.stdout.readline()))
        if stop:
            time.sleep(0.2)
            os.killpg(owner.pid, stop)
        assert (owner.communicate(timeout=30)[1], owner.returncode) == ("", status)
        assert not stray.is_running() or stray.status() == psutil.STATUS_ZOMBIE
        assert not list(tmp_path.iterdir())
        assert bystander.poll() is None
