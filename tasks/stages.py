"""One Prefect task for each stage. The work itself is in the units."""

import os
from dataclasses import replace
from functools import partial
from typing import Any

import ray
from prefect import Task, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.states import Cancelled

from caltrop_core.engines import warm
from caltrop_core.engines.api.limits import Gate
from caltrop_core.engines.budget import Budget
from caltrop_core.engines.engine import Worker
from caltrop_core.scheduler.executor import failure_of
from caltrop_core.scheduler.unit import Stage, Unit
from caltrop_core.store.files import Files
from caltrop_core.threads import thread_count
from caltrop_tasks import USER_HOME
from caltrop_tasks.needs import Needs


class Parcel:
    """Not a dataclass, because Prefect would search every row in one for futures."""

    def __init__(
        self, units: list[Unit], needs: Needs, *, files_url: str, gate: Gate | None, budget: Budget | None
    ) -> None:
        self.units, self.needs, self.files_url, self.gate, self.budget = units, needs, files_url, gate, budget

    def worker(self) -> Worker:
        """Call in the process that does the work."""
        # The model cache and providers' credentials are in the user's home.
        if home := os.environ.get(USER_HOME):
            os.environ["HOME"] = home
        cpus = max(1, self.needs.cpus)
        if self.units[0].checkpoint:
            import torch

            torch.set_num_threads(thread_count(cpus))
        return Worker(Files(self.files_url), cpus, self.needs.gpus, self.gate, self.budget)


class UnitsFailedError(Exception):
    """Its argument holds the error of each unit that failed, by id. The task's other units are done."""

    def __str__(self) -> str:
        return "\n".join(dict.fromkeys(map(str, self.args[0].values())))


def perform(parcel: Parcel) -> State[Any] | None:
    worker, errors, here = parcel.worker(), {}, ray.get_runtime_context()
    get_run_logger().info("On node %s, holding %s.", here.get_node_id()[:8], here.get_assigned_resources())  # type: ignore[no-untyped-call]
    try:
        for unit in parcel.units:
            work = (
                partial(_on_several, unit, parcel)
                if parcel.needs.workers > 1
                else partial(unit.perform, worker)
            )
            if error := failure_of(work, f"The {unit.stage} task", unit.id, worker.files):
                errors[unit.id] = error
    except KeyboardInterrupt:
        # Prefect would report a crash.
        return Cancelled(message="The task was stopped.")
    finally:
        warm.stop_vllm()
    if errors:
        raise UnitsFailedError(errors)
    return None


def _on_several(unit: Unit, parcel: Parcel) -> None:
    from caltrop_tasks.ray_train import train_together

    train_together(lambda is_first: unit.perform(replace(parcel.worker(), is_first=is_first)), parcel.needs)


# The store is the only cache.
TASKS: dict[Stage, Task[[Parcel], State[Any] | None]] = {
    stage: task(name=stage.value, cache_policy=NO_CACHE, persist_result=False)(perform) for stage in Stage
}
