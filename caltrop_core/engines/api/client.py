"""Sends a shard of requests to an API, from any thread."""

import asyncio
import contextvars
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

from caltrop_core.engines.api.batch import Batch
from caltrop_core.engines.api.limits import Gate, Limits
from caltrop_core.engines.api.preflight import check_api_model, price_of
from caltrop_core.engines.api.transport import connect
from caltrop_core.engines.budget import Budget
from caltrop_core.engines.chat import Reply, Request, Sampling
from caltrop_core.engines.config import Model


class ApiClient:
    """Clients that are given one `gate` share its rate limits and its pauses."""

    def __init__(self, model: Model, *, gate: Gate | None = None, budget: Budget | None = None) -> None:
        check_api_model(model)
        self._model, self._budget = model, budget
        self._gate = Limits(model) if gate is None else gate
        self._price = price_of(model)

    def generate(
        self, requests: Sequence[Request], sampling: Sampling, keep: Callable[[Reply], None]
    ) -> None:
        """Calls `keep` from one other thread, a reply at a time, and never after this call has ended.

        On that thread Ctrl-C cannot land inside `keep`, and the caller may have an event loop running.
        """
        loop = asyncio.new_event_loop()
        batch = loop.create_task(self._generate(requests, sampling, keep))

        def run() -> None:
            with asyncio.Runner(loop_factory=lambda: loop):
                loop.run_until_complete(batch)

        with ThreadPoolExecutor(1, "caltrop-api") as thread:
            try:
                running = thread.submit(contextvars.copy_context().run, run)
                # Notebooks and Ray interrupt in a way that does not end an untimed wait.
                while not wait([running], timeout=0.1).done:
                    pass
                running.result()
            finally:
                # The loop is already closed unless we were interrupted.
                with suppress(RuntimeError):
                    loop.call_soon_threadsafe(batch.cancel)

    async def _generate(
        self, requests: Sequence[Request], sampling: Sampling, keep: Callable[[Reply], None]
    ) -> None:
        async with connect(self._model, sampling) as send:
            batch = Batch(
                self._model, sampling, send=send, gate=self._gate, price=self._price, budget=self._budget
            )
            await batch.run(requests, keep)
