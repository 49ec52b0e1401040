"""Ray's own autoscaler, with its fake provider and pretended GPUs."""

import re

import psutil
import pytest
from chat_server import Answer
from lab import obedient
from runs import finish, free_port, start, wait_until

pytestmark = pytest.mark.cluster


def raylets(head):
    ours = psutil.Process(head.pid).children(recursive=True)
    return sum(each.info["name"] == "raylet" for each in psutil.process_iter(["name"]) if each in ours)


def test_a_study_runs_on_pools_that_scale_from_zero(lab, student, prefect, nodes):
    pools = {"cpu": ({"CPU": 1}, 1), "gpu": ({"CPU": 2, "GPU": 1}, 2)}
    head = nodes.add_autoscaling_head(pools, client_port=(port := free_port()))
    remote = ["--ray-address", f"ray://127.0.0.1:{port}"]

    lab.set(students=[student | {"precision": "float32", "gpus": 4}])
    assert "4 GPUs on one node" in finish(start(lab, *remote), 2)
    assert not lab.server.requests

    # The teacher answers only once every pool is empty again, so the students need new nodes.
    def patiently(body):
        wait_until(lambda: raylets(head) == 1, run)
        return Answer(obedient(body))

    lab.server.respond = patiently
    lab.set(students=[student | {"precision": "float32"}])
    finish(run := start(lab, *remote))
    assert lab.sql("SELECT DISTINCT status FROM arms") == [("done",)]
    logs = prefect._client.post("/logs/filter", json={"logs": {"text": {"query": "holding"}}}).json()
    assert sum(bool(re.search(r"'GPU': 1", log["message"])) for log in logs) >= 3
    wait_until(lambda: raylets(head) == 1, head)


def test_a_node_that_joins_during_a_run_is_checked_before_it_gets_work(lab, prefect, nodes, tmp_path):
    (package := tmp_path / "other/caltrop_tasks").mkdir(parents=True)
    (package / "__init__.py").write_text("")
    (package / "cluster.py").write_text("def code_id(): return 'older'")
    lab.server.respond = lambda body: Answer(obedient(body), delay=30)
    nodes.add(cpus=1)
    run = start(lab, "--ray-address", nodes.address)
    wait_until(lambda: lab.server.requests, run)
    nodes.add(cpus=1, PYTHONPATH=str(package.parent))
    assert "another version of Caltrop (older" in finish(run, 2)
