"""One Prefect task for each stage. The work itself is in the unit."""

import os

from prefect import Task, task
from prefect.cache_policies import NO_CACHE

from caltrop_core.engines.api.limits import Gate
from caltrop_core.store.files import Files
from caltrop_core.work.unit import Stage, Unit, Worker
from caltrop_tasks import USER_HOME


class Parcel:
    """Not a dataclass, because Prefect would search every row in one for futures."""

    def __init__(self, unit: Unit, *, store_url: str, cpus: int, gate: Gate | None) -> None:
        self.unit, self.store_url, self.cpus, self.gate = unit, store_url, cpus, gate


def perform(parcel: Parcel) -> None:
    # The model cache and providers' credentials are in the user's home.
    if home := os.environ.get(USER_HOME):
        os.environ["HOME"] = home
    if parcel.unit.checkpoint:
        import torch

        torch.set_num_threads(parcel.cpus)
    parcel.unit.perform(Worker(Files(parcel.store_url), cpus=parcel.cpus, gate=parcel.gate))


# The store is the only cache.
TASKS: dict[Stage, Task[[Parcel], None]] = {
    stage: task(name=stage.value, cache_policy=NO_CACHE, persist_result=False)(perform) for stage in Stage
}
