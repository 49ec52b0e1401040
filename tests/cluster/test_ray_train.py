"""The GPUs are pretended, so the group is gloo's."""

import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.cluster

TRAINING = """
import json, os, sys, psutil
from caltrop_flows.ray_session import ray_session

os.environ["RAY_OVERRIDE_RESOURCES"] = '{"CPU": 2, "GPU": 2}'
folder, driver = sys.argv[1], os.getpid()

def work(is_first):
    import torch

    torch.distributed.all_reduce(members := torch.ones(1))
    listening = []
    for process in psutil.Process(driver).children(recursive=True):
        try:
            listening += [list(c.laddr) for c in process.net_connections() if c.status == "LISTEN"]
        except psutil.NoSuchProcess:
            pass
    if is_first:
        with open(f"{folder}/seen.json", "w") as file:
            json.dump([members.item(), int(os.environ["MASTER_PORT"]), listening], file)

with ray_session(None):
    from caltrop_tasks.needs import Needs
    from caltrop_tasks.ray_train import train_together

    train_together(work, Needs(1, 1, workers=2))
"""


def test_training_on_several_gpus_of_one_machine_listens_on_loopback_only(tmp_path):
    subprocess.run([sys.executable, "-c", TRAINING, tmp_path], check=True, timeout=400)
    members, rendezvous, listening = json.loads((tmp_path / "seen.json").read_text())
    assert members == 2
    assert rendezvous in [port for _, port in listening]
    assert [address for address, _ in listening if not address.endswith("127.0.0.1")] == []
