"""Rate limits and the spending cap, in Ray actors that all of a run's workers ask."""

from typing import Any

import ray

from caltrop_core.engines.api.limits import Limits
from caltrop_core.engines.budget import LocalBudget
from caltrop_core.engines.config import Model
from caltrop_tasks.autoscaler import near_the_flow


def _actor(kind: type, setting: object) -> Any:
    """Beside the flow, so that the loss of a worker node does not take it along."""
    actor: Any = ray.remote(kind)
    return actor.options(num_cpus=0, max_concurrency=10_000, scheduling_strategy=near_the_flow()).remote(
        setting
    )


class SharedGate:
    def __init__(self, model: Model) -> None:
        self._limits = _actor(Limits, model)

    async def admit(self, tokens: int) -> int:
        return int(await self._limits.admit.remote(tokens))

    async def settle(self, ticket: int, tokens: int) -> None:
        await self._limits.settle.remote(ticket, tokens)

    async def pause(self, seconds: float) -> None:
        await self._limits.pause.remote(seconds)

    async def paused_for(self) -> float:
        return float(await self._limits.paused_for.remote())


class SharedBudget:
    def __init__(self, dollars: float) -> None:
        self._budget = _actor(LocalBudget, dollars)

    async def reserve(self, dollars: float) -> bool | None:
        fits: bool | None = await self._budget.reserve.remote(dollars)
        return fits

    async def refund(self, dollars: float) -> None:
        await self._budget.refund.remote(dollars)
