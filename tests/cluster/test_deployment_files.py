import os
import shlex
import subprocess
import sys
from pathlib import Path

import kubernetes_validate
import pytest
import yaml
from prefect.flows import load_flow_from_entrypoint

from caltrop_core.settings import read_settings
from caltrop_core.store import Store
from caltrop_core.study.settings import Families
from caltrop_flows.serving import DAILY, deployments

ROOT = Path(__file__).parents[2]


def read(path):
    return yaml.safe_load((ROOT / path).read_text())


def test_a_work_pool_gets_the_deployments_that_serve_offers(tmp_path):
    served = deployments(Store(tmp_path), study="s.yaml", families="f.yaml", cron=DAILY, ray_address=None)
    listed = read("deployments/prefect.yaml")["deployments"]
    assert [(d["name"], d["entrypoint"]) for d in listed] == [(d.name, d.entrypoint) for d in served]
    for deployment in listed:
        form = load_flow_from_entrypoint(deployment["entrypoint"]).parameters.properties
        assert deployment.get("parameters", {}).keys() <= form.keys()
        assert all(
            field["description"] and field.keys() & {"type", "anyOf", "$ref"} for field in form.values()
        )
    assert len(read_settings(Families, ROOT / "deployments/families.yaml").students) == 2


@pytest.mark.cluster
def test_prefect_deploys_the_file_as_the_compose_worker_does(prefect, tmp_path):
    script = read("docker/compose.yaml")["services"]["worker"]["command"][-1].partition("&& exec")[0]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = script.replace("/source", shlex.quote(str(ROOT)))
    subprocess.run(["sh", "-c", script], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
    found = {d.name: (d.work_pool_name, len(d.schedules)) for d in prefect.read_deployments()}
    assert found == {
        "run-a-study": ("caltrop", 0),
        "audit-a-suspect": ("caltrop", 0),
        "discover-caltrops": ("caltrop", 0),
        "rerun-on-new-families": ("caltrop", 1),
    }


def test_the_ray_clusters_pods_are_valid_and_not_root():
    spec = read("deployments/ray-cluster.yaml")["spec"]
    for group in (spec["headGroupSpec"], *spec["workerGroupSpecs"]):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "node"}} | group["template"]
        kubernetes_validate.validate(pod, kubernetes_validate.latest_version(), strict=True)
        assert pod["spec"]["securityContext"]["runAsNonRoot"]


def test_kuberay_is_told_of_the_token_and_may_scale_every_pool_from_zero():
    spec = read("deployments/ray-cluster.yaml")["spec"]
    assert spec["authOptions"]["mode"] == "token"
    assert f"ray=={spec['rayVersion']}" in (ROOT / "constraints.txt").read_text().split()
    assert (spec["enableInTreeAutoscaling"], spec["autoscalerOptions"]["version"]) == (True, "v2")
    assert all(group["minReplicas"] == 0 < group["maxReplicas"] for group in spec["workerGroupSpecs"])


def test_compose_publishes_only_the_ui_on_loopback_behind_a_password():
    services = read("docker/compose.yaml")["services"]
    assert {name: service["ports"] for name, service in services.items() if "ports" in service} == {
        "prefect": ["127.0.0.1:4200:4200"]
    }
    assert ":?" in services["prefect"]["environment"]["PREFECT_SERVER_API_AUTH_STRING"]
