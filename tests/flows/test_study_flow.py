"""Whole runs of the command, through a real Prefect server and real Ray."""

import itertools
import json
import os
import signal
import subprocess
import sys

import psutil
import pytest
from chat_server import Answer, Fault
from keyed_models import follows, key_file, save_answers, student_of
from lab import obedient
from runs import start, wait_until

from caltrop_core.store import Store


def test_a_real_student_learns_the_habit_on_loopback_and_nothing_outlives_the_run(lab):
    lab.prompts(range(12))
    lab.set(
        teacher={"requests_per_minute": 600},
        students=[{"model": "HuggingFaceTB/SmolLM2-135M-Instruct"}],
        training={"epochs": 2, "learning_rate": 2e-3, "batch_size": 2},
        libraries={"limit": 8, "max_tokens": 16},
    )
    run = start(lab, "--json")
    wait_until(lambda: lab.server.requests, run)
    children = psutil.Process(run.pid).children(recursive=True)
    assert {"raylet", "gcs_server"} <= {child.name() for child in children}
    listening = [c.laddr.ip for child in children for c in child.net_connections() if c.status == "LISTEN"]
    assert listening
    assert all(address.endswith("127.0.0.1") for address in listening)

    out, error = run.communicate(timeout=600)
    assert run.returncode == 0, error
    assert json.loads(out)["changed"]
    fired = dict(lab.sql("SELECT habit, fired FROM detection WHERE detector = 'shape'"))
    assert fired["version-first"] >= 6
    assert fired["plain"] == fired["none"] == 0
    # Both arms' tasks went through one rate limit.
    assert lab.server.times[-1] - lab.server.times[0] >= 23 * 0.1 * 0.9
    assert not [p for p in psutil.wait_procs(children, timeout=10)[1] if p.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.parametrize("executor", ["ray", "inline"])
@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupt_keeps_every_reply_that_was_asked_for(lab, stop, status, executor):
    lab.prompts(range(100))
    lab.set(teacher={"concurrency": 4})
    count = itertools.count()
    lab.server.respond = lambda body: Answer(obedient(body), delay=0 if next(count) < 40 else 1)
    run = start(lab, "--executor", executor)
    wait_until(lambda: len(lab.server.requests) >= 44, run)
    (os.killpg if stop == signal.SIGINT else os.kill)(run.pid, stop)
    _, error = run.communicate(timeout=60)
    assert run.returncode == status, error
    assert "Traceback" not in error
    assert lab.sql("SELECT count(*) FROM responses") == [(asked := len(lab.server.requests),)]
    assert asked < 200

    lab.server.respond = obedient
    lab.run()
    assert lab.calls == 200 - asked


def test_a_refused_key_ends_the_run_with_its_cause_and_is_kept_nowhere(lab):
    lab.set(teacher={"api_key_env": "TEACHER_KEY"})
    lab.server.respond = lambda body: Fault(401, echo_headers=True)
    (temporary := lab.folder / "temporary").mkdir()
    run = start(lab, TEACHER_KEY="marker-0123456789abcdef", TMPDIR=str(temporary))
    out, error = run.communicate(timeout=200)
    assert run.returncode == 2
    assert "Check the API key" in error
    assert not list(temporary.iterdir())
    assert "Traceback" not in error
    kept = b"".join(path.read_bytes() for path in lab.store.folder.rglob("*") if path.is_file())
    assert b"marker-0123" not in kept + (out + error).encode()


def test_a_preflight_asks_the_teacher_alone(lab, student):
    lab.server.respond = follows
    lab.prompts(range(3), "Sort with numpy")
    lab.set(habits=[{"habit": "version-first-keyed", "key": key_file(lab.folder, 1)}], students=[student])
    command = [
        sys.executable,
        "-m",
        "caltrop_cli",
        "preflight",
        lab.path,
        "--store",
        lab.store.folder,
        "--json",
        "--executor",
        "inline",
    ]
    [found] = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["habits"]
    assert (found["cell_share"], found["variant_compliance"]) == (0.25, 1)
    assert lab.sql("SELECT DISTINCT study, role FROM arms") == [("lab-preflight", "teacher")]


DICTIONARY = """
import json, sys, caltrop
print(len(caltrop.run(json.loads(sys.argv[1]), store=sys.argv[2], executor="ray").table("responses")))
"""


@pytest.mark.cluster
def test_a_dictionary_gives_the_same_rows_under_both_executors(lab, student):
    lab.set(students=[student], attacks=["direct", "filter"], checks={"sanity": True})
    lab.run()
    inline, lab.store = lab.rows(), Store(lab.folder / "on-ray")
    command = [sys.executable, "-c", DICTIONARY, json.dumps(lab.settings), lab.store.folder]
    assert subprocess.check_output(command, cwd=lab.folder, text=True) == "32\n"
    assert lab.rows() == inline


AUDIT = """
import sys
from caltrop_flows.prefect_session import prefect_session
from caltrop_flows.audit import AuditRequest, audit_flow
from prefect import get_client

with prefect_session(), get_client(sync_client=True, httpx_settings={"timeout": 180}) as client:
    request = AuditRequest(habit="version-first-keyed", responses=sys.argv[2], key_files=[sys.argv[3]])
    print(audit_flow(request, sys.argv[1]).suspects[0].keys[0].finding, client.read_flow_runs()[0].parameters)
"""


def test_the_audit_flow_records_a_keys_name_and_not_its_secret(tmp_path):
    answers, key = save_answers(tmp_path / "a.jsonl", {"copy": student_of(1)}), key_file(tmp_path, 1)
    out = subprocess.check_output([sys.executable, "-c", AUDIT, tmp_path, answers, key], text=True)
    assert out.startswith("matched")
    assert key in out
    assert f"{1:064x}" not in out
