"""Runs one training on several GPUs, which may be on several nodes."""

import os
import socket
import tempfile
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import ray
from ray import train
from ray.train.torch import TorchConfig, TorchTrainer, get_device
from torch import distributed
from torch.distributed import TCPStore  # type: ignore[attr-defined]

from caltrop_core.errors import CaltropError
from caltrop_core.models.loading import device
from caltrop_tasks.needs import Needs


def _join_group(address: str, port: int, seconds: int) -> None:
    context, has_card = train.get_context(), device() != "cpu"
    rank, size = context.get_world_rank(), context.get_world_size()
    # Accelerate reads what torchrun would set.
    place = {
        "MASTER_ADDR": address,
        "MASTER_PORT": port,
        "RANK": rank,
        "WORLD_SIZE": size,
        "LOCAL_RANK": context.get_local_rank(),
        "LOCAL_WORLD_SIZE": context.get_local_world_size(),
    }
    os.environ.update({name: str(value) for name, value in place.items()})
    # Ray names a card wherever a node declares one, even if it has none.
    if has_card:
        os.environ["ACCELERATE_TORCH_DEVICE"] = str(get_device())
    distributed.init_process_group(
        "nccl" if has_card else "gloo",
        store=TCPStore(address, port),
        rank=rank,
        world_size=size,
        timeout=timedelta(seconds=seconds),
    )


class _Backend(TorchConfig().backend_cls):  # type: ignore[misc]
    """The workers meet on the address that Ray uses. Left to itself, PyTorch listens on every address."""

    def on_start(self, worker_group: Any, backend_config: TorchConfig) -> None:
        address = ray.util.get_node_ip_address()  # type: ignore[no-untyped-call]
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        listener = socket.create_server((address, 0), family=family)
        port = listener.getsockname()[1]
        self._store = TCPStore(address, port, is_master=True, master_listen_fd=listener.detach())
        worker_group.execute(_join_group, address, port, backend_config.timeout_s)


class _Config(TorchConfig):
    @property
    def backend_cls(self) -> type:
        return _Backend


def train_together(work: Callable[[bool], None], needs: Needs) -> None:
    """Calls `work` in each member of a process group, with whether it is the first."""

    def member() -> None:
        work(train.get_context().get_world_rank() == 0)

    scaling = train.ScalingConfig(
        num_workers=needs.workers, use_gpu=True, resources_per_worker={"CPU": needs.cpus, "GPU": needs.gpus}
    )
    # Snapshots and the adapter go to the store, so Ray Train keeps nothing here.
    with tempfile.TemporaryDirectory() as scratch:
        trainer = TorchTrainer(
            member,
            torch_config=_Config(),
            scaling_config=scaling,
            run_config=train.RunConfig(storage_path=scratch),
        )
        try:
            trainer.fit()
        except Exception as error:
            causes = [*getattr(error, "worker_failures", {}).values(), error]
            raise next((cause for cause in causes if isinstance(cause, CaltropError)), causes[0]) from error
