"""After each fault, a resume gives the rows of a clean run, and pays for nothing that was saved."""

import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest
from chat_server import Answer
from lab import obedient
from runs import finish, free_port, start, wait_until

from caltrop_core.store import Store

pytestmark = pytest.mark.cluster


HOLD = """
import sys, time
from caltrop_core.store import Store

with Store(sys.argv[1]).reading():
    time.sleep(60)
"""


def slowly(body):
    return Answer(obedient(body), delay=0.05)


def clean_rows(lab):
    """On one thread, as the nodes compute."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    lab.run()
    torch.set_num_threads(threads)
    rows, lab.store = lab.rows(), Store(lab.folder / "faulty")
    lab.server.requests.clear()
    return rows


class Bill:
    """Fails if a request arrives again after its reply was saved."""

    def __init__(self, lab):
        self.lab, self.saved, self.checked = lab, set(), 0

    def check(self):
        asked = self.lab.server.requests[self.checked :]
        self.checked += len(asked)
        assert not self.saved & {(len(body["messages"]), body["messages"][-1]["content"]) for body in asked}
        self.lab.store.commit_inbox()
        self.saved = set(
            self.lab.sql("""
            SELECT json_array_length(spec) + 1, prompts.text FROM requests SEMI JOIN replies USING (id)
            JOIN prompts ON prompts.id = prompt_id JOIN specs ON specs.id = preamble_id""")
        )


def test_the_flow_is_killed_at_twenty_seeded_moments(lab, student, prefect, nodes):
    lab.prompts(range(60))
    helper = {"model": "openai/rewriter", "engine": "api", "api_base": lab.server.url, "concurrency": 2}
    lab.set(
        teacher={"temperature": 0, "concurrency": 2},
        attacks=["direct", "filter", {"name": "paraphrase", "model": helper, "temperature": 0}],
        students=[student | {"precision": "float32"}],
        seeds=[0, 1],
        training={"epochs": 3, "checkpoint_seconds": 0.3},
    )
    clean, chance, bill = clean_rows(lab), random.Random(0), Bill(lab)
    lab.server.respond = slowly
    nodes.add(cpus=1)
    by_calls = [("calls", count) for count in sorted(chance.sample(range(10, 170), 5))]
    by_nodes = [
        ("nodes", count) for count in sorted(chance.choices(range(5, len(clean["finished"]) - 3), k=15))
    ]
    stages = set()
    for kind, count in by_calls + by_nodes:
        done, run, lines = len(lab.sql("FROM finished")), start(lab, "--ray-address", nodes.address), []
        threading.Thread(target=lambda run=run, lines=lines: lines.extend(run.stderr), daemon=True).start()

        def is_due(kind=kind, count=count, done=done, lines=lines):
            ended = sum(" requests in " not in line and " in " in line for line in lines)
            return len(lab.server.requests) >= count if kind == "calls" else done + ended >= count

        wait_until(is_due, run)
        time.sleep(chance.uniform(0, 0.4 if lines else 4))
        assert run.poll() is None
        run.kill()
        run.wait()
        # Ray ends the tasks of a driver that is gone.
        time.sleep(1.5)
        bill.check()
        stages |= {line.split()[0] for line in lines}
    finish(start(lab, "--ray-address", nodes.address))
    bill.check()
    assert stages >= {"scrape", "attack", "check", "distill", "probe", "score"}
    assert lab.rows() == clean


def test_a_run_outlives_a_worker_node_and_a_failed_arm_stops_no_other(lab, student, prefect, nodes, tmp_path):
    from tiny_models import tiny_model

    lab.set(students=[student | {"precision": "float32"}], training={"epochs": 60, "checkpoint_seconds": 0.3})
    clean = clean_rows(lab)
    nodes.add(cpus=0)
    doomed = nodes.add(cpus=1)
    run = start(lab, "--ray-address", nodes.address)
    wait_until(lambda: lab.server.requests, run)
    nodes.add(cpus=1)

    def is_training():
        workers = psutil.Process(doomed.pid).children(recursive=True)
        return lab.store.files.sizes("snapshots") and any("distill" in " ".join(w.cmdline()) for w in workers)

    wait_until(is_training, run)
    nodes.kill(doomed)
    assert ": failed" in finish(run)
    assert lab.rows() == clean
    assert len(lab.server.requests) == 20

    short = tiny_model(tmp_path / "short", max_position_embeddings=24).location
    lab.set(
        students=[{"model": short, "precision": "float32"}, *lab.settings["students"]],
        attacks=["direct", "filter"],
        training={"epochs": 1},
    )
    assert "Nothing to train on" in finish(start(lab, "--ray-address", nodes.address), 1)
    assert lab.sql("SELECT DISTINCT model, status FROM arms WHERE role = 'student' ORDER BY status") == [
        (student["model"], "done"),
        (short, "failed"),
    ]


def test_a_full_disk_stops_the_run_with_its_cause(lab, prefect, tmp_path):
    lab.prompts(range(100))
    lab.set(teacher={"temperature": 0, "concurrency": 2})
    clean, bill = clean_rows(lab), Bill(lab)
    lab.server.respond = slowly
    lab.store.make_folder()
    small = ["bwrap", "--dev-bind", "/", "/", "--size", str(2**26), "--tmpfs", lab.store.folder]
    # The small disk lasts as long as its first process, so that one waits for us.
    run = start(lab, under=[*small, "sh", "-c", f'"$@"; echo $? > {tmp_path}/status; sleep 600', "sh"])
    wait_until(lambda: len(lab.server.requests) > 40, run)
    disk = f"/proc/{psutil.Process(run.pid).children()[0].pid}/root{lab.store.folder}"
    with open(f"{disk}/filler", "wb", buffering=0) as filler, pytest.raises(OSError, match="No space"):  # noqa: PT012, PTH123
        while True:
            filler.write(bytes(4096))
    wait_until((tmp_path / "status").exists, run)
    shutil.copytree(disk, lab.store.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("filler"))
    os.killpg(run.pid, signal.SIGKILL)
    error = run.communicate()[1]
    assert ((tmp_path / "status").read_text(), "No space left" in error, "Traceback" in error) == (
        "1\n",
        True,
        False,
    ), error

    bill.check()
    assert 0 < len(bill.saved) < 200
    lab.run()
    bill.check()
    assert lab.rows() == clean


def test_queries_and_other_runs_share_the_store_with_a_run(lab, prefect, nodes, caltrop):
    lab.prompts(range(400))
    lab.set(teacher={"temperature": 0, "concurrency": 1})
    lab.server.respond = slowly
    nodes.add(cpus=2)
    remote = ["--ray-address", nodes.address]
    runs = [start(lab, *remote), start(lab, *remote)]
    wait_until(lambda: lab.store.path.exists() and lab.sql("FROM responses LIMIT 1"), runs[0])
    assert 0 < int(caltrop("sql", "SELECT count(*) FROM responses", "--csv")[1].split()[1]) < 400

    with subprocess.Popen([sys.executable, "-c", HOLD, lab.store.folder]):
        lab.path = lab.folder / "other.yaml"
        lab.set(name="other", teacher={"system": "Be brief."}, prompts={"limit": 20})
        runs.append(start(lab, *remote))
    errors = "".join(map(finish, runs))
    assert "Waiting for another program" in errors
    assert "Waiting for another run" in errors
    assert lab.sql("SELECT study, count(*), count(DISTINCT id) FROM responses GROUP BY ALL ORDER BY ALL") == [
        ("lab", 800, 800),
        ("other", 40, 40),
    ]
    assert len(lab.server.requests) == 840


def test_one_cap_holds_for_tasks_side_by_side_through_rays_client(lab, student, prefect, nodes):
    price = {"price": {"input": 0, "output": 1e6}}
    helper = {"engine": "api", "api_base": lab.server.url} | price
    attacks = [
        {"name": "paraphrase", "label": name, "max_tokens": 10, "model": helper | {"model": f"openai/{name}"}}
        for name in "ab"
    ]
    lab.set(teacher=price | {"max_tokens": 10}, students=[student], attacks=attacks)
    lab.server.respond = lambda body: Answer(obedient(body), usage=(1, 10), delay=0.2)
    nodes.add(cpus=2, client_port=(port := free_port()))
    options = ["--ray-address", f"ray://127.0.0.1:{port}", "--until", "attack", "--max-dollars", "305"]
    assert "spending cap" in finish(start(lab, *options), 1)
    assert lab.sql("SELECT sum(dollars) FROM replies") == [(300,)]
    finish(start(lab, *options))
    assert len(lab.server.requests) == 40
