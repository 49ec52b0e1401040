"""A Prefect server, an S3 server and Ray nodes, all on loopback."""

import copy
import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import yaml
from runs import free_port

from caltrop_flows.environment import environment
from caltrop_flows.prefect_session import await_prefect, prefect_session


class Nodes:
    def __init__(self, home):
        self.home, self.address, self.started = home, f"127.0.0.1:{free_port()}", []
        # Without this file, Ray asks the cloud's metadata service who its provider is.
        (home / "ray_bootstrap_config.yaml").write_text("{}")

    def add(self, cpus, gpus=0, *, hiding=None, client_port=None, settings=None, **variables):
        """The first is the head. A node cannot see the folder that it is `hiding`."""
        place = {"gcs_address": self.address}
        if not self.started:
            place = {"gcs_server_port": int(self.address.partition(":")[2]), "temp_dir": f"{self.home}/ray"}
        place |= settings or {}
        command = [
            *(["bwrap", "--dev-bind", "/", "/", "--tmpfs", hiding] if hiding else []),
            *[sys.executable, Path(__file__).with_name("node.py")],
            json.dumps(place | {"num_cpus": cpus, "num_gpus": gpus, "ray_client_server_port": client_port}),
        ]
        own = {
            "HOME": str(self.home),
            "CALTROP_USER_HOME": str(Path.home()),
            "GLOO_SOCKET_IFNAME": "lo",
        }
        log = self.home / f"node-{len(self.started)}.log"
        with log.open("w") as file:
            node = subprocess.Popen(
                command, env=os.environ | own | variables, stdout=file, stderr=file, start_new_session=True
            )
        self.started.append(node)
        while "Started" not in log.read_text():
            assert node.poll() is None, log.read_text()
            time.sleep(0.2)
        return node

    def add_autoscaling_head(self, pools, *, client_port=None, idle_seconds=3):
        """Ray's autoscaler with its fake provider, which starts nodes here. `pools` has (resources, most).

        Not `ray.cluster_utils.AutoscalingCluster`, which stops every Ray on the machine.
        """
        from ray.autoscaler._private.fake_multi_node import node_provider as fake
        from ray.autoscaler.v2.instance_manager.config import AutoscalingConfig

        kinds = {
            name: {"resources": own | {"object_store_memory": 2**27}, "node_config": {}, "max_workers": most}
            for name, (own, most) in (pools | {fake.FAKE_HEAD_NODE_TYPE: ({"CPU": 0}, 0)}).items()
        }
        provider = {
            "type": "external",
            "module": f"{fake.__name__}.FakeMultiNodeProvider",
            "gcs_address": self.address,
            "use_node_id_as_ip": True,
            "disable_node_updaters": True,
            "launch_multiple": True,
        }
        # Ray's wheel lacks the fake provider's own defaults, so it is named as an external one.
        config = yaml.safe_load((Path(fake.__file__).parents[1] / "readonly/defaults.yaml").read_text()) | {
            "cluster_name": "test",
            "provider": provider,
            "available_node_types": kinds,
            "head_node_type": fake.FAKE_HEAD_NODE_TYPE,
            "max_workers": 8,
            "idle_timeout_minutes": idle_seconds / 60,
        }
        # The autoscaler would refuse a bad one only in its log.
        AutoscalingConfig(copy.deepcopy(config), skip_content_hash=True)
        (self.home / "autoscaling.json").write_text(json.dumps(config))
        name = fake.FAKE_HEAD_NODE_ID
        own = {"RAY_CLOUD_INSTANCE_ID": name, "RAY_OVERRIDE_NODE_ID_FOR_TESTING": name}
        return self.add(
            0,
            client_port=client_port,
            settings={"autoscaling_config": str(self.home / "autoscaling.json"), "env_vars": own},
            RAY_FAKE_CLUSTER="1",
            RAY_enable_autoscaler_v2="1",
            AUTOSCALER_UPDATE_INTERVAL_S="1",
        )

    def kill(self, node):
        with suppress(psutil.NoSuchProcess):
            for process in [psutil.Process(node.pid), *psutil.Process(node.pid).children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(signal.SIGKILL)
        node.wait()


@pytest.fixture
def nodes():
    private = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(),
    }
    # Ray's socket paths must be short.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, environment(private):
        cluster = Nodes(Path(home))
        yield cluster
        for node in reversed(cluster.started):
            if node.poll() is None:
                cluster.kill(node)


@pytest.fixture(scope="module")
def prefect(tmp_path_factory):
    from prefect import get_client

    with prefect_session(home=tmp_path_factory.mktemp("prefect")):
        await_prefect()
        with get_client(sync_client=True) as client:
            yield client


@pytest.fixture
def bucket(monkeypatch):
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", free_port(), verbose=False)
    server.start()
    for name, value in {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }.items():
        monkeypatch.setenv(name, value)
    boto3.client("s3").create_bucket(Bucket="studies")
    yield "s3://studies/lab"
    server.stop()
