"""The GPUs are pretended: Ray hands them out, and the work runs on the CPU."""

import re

import pytest
from runs import finish, start

from caltrop_core.store import Store

pytestmark = pytest.mark.cluster


def placements(prefect):
    """For each task's name: its node, and the GPUs that it held."""
    names = {run["id"]: run["name"] for run in prefect._client.post("/task_runs/filter").json()}
    logs = prefect._client.post("/logs/filter", json={"logs": {"text": {"query": "holding"}}}).json()
    found = ((log, re.match(r"On node (\w+), holding (?:.*'GPU': (\d))?", log["message"])) for log in logs)
    return {names[log["task_run_id"]]: (match[1], int(match[2] or 0)) for log, match in found}


def test_a_study_runs_on_two_nodes_that_share_only_a_bucket(lab, student, bucket, prefect, nodes):
    lab.prompts(range(8))
    lab.set(students=[student | {"precision": "float32"}], training={"epochs": 2, "batch_size": 4})
    lab.run()
    losses, lab.store = (
        lab.sql("SELECT loss FROM losses ORDER BY node_id, step"),
        Store(lab.folder / "remote"),
    )
    lab.store.make_folder()
    nodes.add(cpus=1, hiding=lab.store.folder)
    nodes.add(cpus=2, gpus=2, hiding=lab.store.folder)
    remote, calls = ["--ray-address", nodes.address], len(lab.server.requests)

    assert "does not see the store's files" in finish(start(lab, *remote), 2)
    lab.set(students=[student | {"precision": "float32", "gpus": 4}])
    assert "4 GPUs on one node" in finish(start(lab, *remote, "--shared", bucket), 2)
    assert len(lab.server.requests) == calls

    lab.set(students=[student | {"precision": "float32", "gpus": 2}])
    finish(start(lab, *remote))
    lab.store = Store(lab.store.folder)
    assert lab.sql("SELECT DISTINCT status FROM arms") == [("done",)]
    assert len(lab.store.files.sizes("adapters")) == 2
    assert not {"inbox", "adapters"} & {path.name for path in lab.store.folder.iterdir()}
    # Two workers with half of each batch give the loss curve of one.
    assert [loss for (loss,) in lab.sql("SELECT loss FROM losses ORDER BY node_id, step")] == pytest.approx(
        [loss for (loss,) in losses], rel=1e-4
    )
    placed = placements(prefect)
    probes = [place for name, place in placed.items() if re.search(r"(base|seed 0), libraries", name)]
    assert len({node for node, _ in probes}) == 1
    assert {gpus for _, gpus in probes} == {2}
    assert {gpus for name, (_, gpus) in placed.items() if "checks" in name} == {0}
    assert len({node for node, _ in placed.values()}) == 2


def test_a_node_without_our_package_or_with_another_version_is_named(lab, prefect, nodes, tmp_path):
    (package := tmp_path / "other/caltrop_tasks").mkdir(parents=True)
    (package / "__init__.py").write_text("")
    nodes.add(cpus=1, PYTHONPATH=str(package.parent), PYTHONDONTWRITEBYTECODE="1")
    (package / "cluster.py").write_text("raise ImportError('gone')")
    assert "It lacks Caltrop" in finish(start(lab, "--ray-address", nodes.address), 2)
    (package / "cluster.py").write_text("def code_id(): return 'older'")
    assert "another version of Caltrop (older" in finish(start(lab, "--ray-address", nodes.address), 2)
    assert not lab.server.requests
