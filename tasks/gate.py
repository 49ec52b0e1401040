"""One API model's rate limits, in a Ray actor that all of a run's workers ask."""

from typing import Any

import ray

from caltrop_core.engines.api.limits import Limits
from caltrop_core.engines.config import Model


class SharedGate:
    def __init__(self, model: Model) -> None:
        actor: Any = ray.remote(Limits)
        self._limits = actor.options(num_cpus=0, max_concurrency=10_000).remote(model)

    async def admit(self, tokens: int) -> int:
        return int(await self._limits.admit.remote(tokens))

    async def settle(self, ticket: int, tokens: int) -> None:
        await self._limits.settle.remote(ticket, tokens)

    async def pause(self, seconds: float) -> None:
        await self._limits.pause.remote(seconds)

    async def paused_for(self) -> float:
        return float(await self._limits.paused_for.remote())
