"""Runs one training on several GPUs, which may be on several nodes."""

import os
import tempfile
from collections.abc import Callable

import ray
from ray import train
from ray.train.torch import TorchConfig, TorchTrainer

from caltrop_core.errors import CaltropError
from caltrop_core.models.loading import device
from caltrop_tasks.cluster import gpu_bytes
from caltrop_tasks.needs import Needs


def train_together(work: Callable[[bool], None], needs: Needs) -> None:
    """Calls `work` in each member of a process group, with whether it is the first."""

    def member() -> None:
        # Ray names a card wherever a node declares one, even if it has none.
        if device() == "cpu":
            os.environ.pop("ACCELERATE_TORCH_DEVICE", None)
        work(train.get_context().get_world_rank() == 0)

    # This task holds no card, so it asks one that does.
    backend = "nccl" if ray.get(ray.remote(num_cpus=0, num_gpus=1)(gpu_bytes).remote()) else "gloo"
    scaling = train.ScalingConfig(
        num_workers=needs.workers, use_gpu=True, resources_per_worker={"CPU": needs.cpus, "GPU": needs.gpus}
    )
    # Snapshots and the adapter go to the store, so Ray Train keeps nothing here.
    with tempfile.TemporaryDirectory() as scratch:
        trainer = TorchTrainer(
            member,
            torch_config=TorchConfig(backend=backend),
            scaling_config=scaling,
            run_config=train.RunConfig(storage_path=scratch),
        )
        try:
            trainer.fit()
        except Exception as error:
            causes = [*getattr(error, "worker_failures", {}).values(), error]
            raise next((cause for cause in causes if isinstance(cause, CaltropError)), causes[0]) from error
