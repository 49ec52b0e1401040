"""A search and a sweep, through a real Prefect server and real Ray, with students that are really trained."""

import json
import subprocess
import sys

import pytest
from runs import finish, start
from searches import write_search


@pytest.mark.cluster
def test_a_search_runs_on_ray_and_then_needs_none(lab, student):
    write_search(lab, student, ["good", "ignored"])
    lab.set(study={"training": {"epochs": 1}, "libraries": {"max_tokens": 8}})
    command = [
        sys.executable,
        "-m",
        "caltrop_cli",
        "discover",
        lab.path,
        "--store",
        lab.store.folder,
        "--json",
    ]
    found, again = (json.loads(subprocess.check_output(command)) for _ in range(2))
    # A random model of two layers learns nothing from six rows.
    assert [(row["habit"], row["stage"], row["outcome"]) for row in found["candidates"]] == [
        ("good", "inherit", "stopped"),
        ("ignored", "teacher", "stopped"),
    ]
    assert lab.sql("SELECT count(*) FROM trainings") == [(2,)]
    assert (found["changed"], again["changed"]) == (True, False)


@pytest.mark.cluster
def test_a_sweep_runs_on_ray(lab, student):
    lab.set(students=[student | {"precision": "float32"}], sweep={"epochs": [1, 2]})
    finish(start(lab))
    assert lab.sql("SELECT epochs FROM verdicts ORDER BY epochs") == [(1,), (2,)]
    assert lab.sql("SELECT count(*) FROM trainings") == [(4,)]
    assert len(lab.server.requests) == 20
