"""Sees each request of a shard through its waits and retries to one reply."""

import asyncio
import logging
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import aclosing

from caltrop_core.engines.api.background import DRAIN_SECONDS
from caltrop_core.engines.api.completion import Completion, Outcome
from caltrop_core.engines.api.dialect import Dialect, Settings, limit_of
from caltrop_core.engines.api.faults import Fault, Unreachable
from caltrop_core.engines.api.limits import Gate, Limits
from caltrop_core.engines.api.transport import connect
from caltrop_core.engines.budget import Reservations, bytes_of
from caltrop_core.engines.chat import Reply, Request
from caltrop_core.engines.engine import Worker
from caltrop_core.errors import CaltropError

FIRST_BACKOFF_SECONDS = 0.5
MAX_BACKOFF_SECONDS = 60.0
PAUSE_POLL_SECONDS = 0.25
MAX_LOST_IN_A_ROW = 200


class DirectCalls:
    def __init__(self, dialect: Dialect, worker: Worker) -> None:
        self._dialect, self._model = dialect, (model := dialect.model)
        self._shared = worker.gate or Limits(model)
        # With no limit to share, a call to a remote gate for each request would be wasted.
        self._gate: Gate = (
            self._shared if model.requests_per_minute or model.tokens_per_minute else Limits(model)
        )
        self._reserved = Reservations(worker.budget, patience=model.timeout)
        self._answered = self._lost_in_a_row = self._in_flight = 0
        self._is_draining = False

    async def run(self, requests: Sequence[Request], keep: Callable[[Reply], None]) -> None:
        await self._gate.pause(await self._shared.paused_for())
        queue, width = iter(requests), max(1, min(self._model.concurrency, len(requests)))
        async with connect(self._dialect) as self._send, aclosing(self._reserved):
            workers = [asyncio.create_task(self._work(queue, keep)) for _ in range(width)]
            tasks = [*workers, asyncio.create_task(self._follow_pauses())]
            try:
                # Unlike `gather`, this leaves the workers running when it is cancelled.
                done, _ = await asyncio.wait(workers, return_when=asyncio.FIRST_EXCEPTION)
                for worker in done:
                    worker.result()
            except asyncio.CancelledError:
                await self._drain()
                raise
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    async def _drain(self) -> None:
        """Sends nothing more, and waits a while for what was sent."""
        self._is_draining = True
        if self._in_flight:
            logging.getLogger("caltrop").warning(
                "Waiting up to %d s for %d request(s) under way.", DRAIN_SECONDS, self._in_flight
            )
        deadline = time.monotonic() + DRAIN_SECONDS
        while self._in_flight and time.monotonic() < deadline:
            await asyncio.sleep(PAUSE_POLL_SECONDS / 5)

    async def _follow_pauses(self) -> None:
        while self._gate is not self._shared:
            await asyncio.sleep(PAUSE_POLL_SECONDS)
            await self._gate.pause(await self._shared.paused_for())

    async def _work(self, queue: Iterator[Request], keep: Callable[[Reply], None]) -> None:
        for request in queue:
            failures = 0
            while True:
                answered_before, settings = self._answered, self._dialect.settings(request)
                await self._reserved.open(request.id, self._dialect.most_dollars(request, settings))
                # On the high side: text has about four bytes a token.
                ticket = await self._gate.admit(
                    bytes_of([request.conversation])[0] // 3 + 16 + limit_of(settings)
                )
                if self._is_draining:
                    return
                start = time.perf_counter()
                outcome = await self._attempt(request, settings)
                seconds = time.perf_counter() - start
                result = self._dialect.read(request, settings, outcome, seconds)
                if isinstance(result, Reply):
                    self._answered, self._lost_in_a_row = self._answered + 1, 0
                    keep(result)
                await self._settle(request, ticket, outcome)
                if result is None:
                    continue
                if isinstance(result, Reply):
                    break
                failures += 1
                await self._heed(result, failures)
                if not result.transient or failures > self._model.retries:
                    self._lost_in_a_row += result.transient
                    keep(self._dialect.failed(request, result, seconds))
                    break
                backoff = min(FIRST_BACKOFF_SECONDS * 2 ** min(failures - 1, 20), MAX_BACKOFF_SECONDS)
                await asyncio.sleep(max(result.retry_after, backoff * random.uniform(0.5, 1)))
                # Being turned away while others get through is a queue, not a failure.
                if result.status == 429 and self._answered > answered_before:
                    failures -= 1

    async def _attempt(self, request: Request, settings: Settings) -> Outcome:
        seconds = self._dialect.timeout(settings)
        self._in_flight += 1
        try:
            async with asyncio.timeout(seconds):
                return await self._send(request, settings)
        except TimeoutError:
            return Fault(f"no reply within {seconds:g} s")
        finally:
            self._in_flight -= 1

    async def _settle(self, request: Request, ticket: int, outcome: Outcome) -> None:
        """Replaces the estimates of its dollars and tokens by what it used."""
        await self._reserved.close(request.id, self._dialect.dollars(outcome))
        if not self._model.tokens_per_minute:
            return
        if not isinstance(outcome, Completion):
            if outcome.status is not None and outcome.status < 500:
                await self._gate.settle(ticket, 0)
        elif outcome.usage.prompt_tokens is not None and outcome.usage.completion_tokens is not None:
            await self._gate.settle(ticket, outcome.usage.prompt_tokens + outcome.usage.completion_tokens)

    async def _heed(self, fault: Fault, failures: int) -> None:
        """Stops the shard if every request would end like this; otherwise tells the gate what it learned."""
        remedy = fault.remedy()
        # A server that has answered may be restarting, and gets all the retries.
        patience = self._model.retries if self._answered else min(self._model.retries, 2)
        if isinstance(fault, Unreachable) and failures > patience:
            remedy = CaltropError, "Check `api_base`, the network, and that the server is running."
        elif self._lost_in_a_row >= MAX_LOST_IN_A_ROW:
            remedy = (
                CaltropError,
                f"{MAX_LOST_IN_A_ROW} requests in a row ran out of retries; run again later.",
            )
        if remedy:
            raise self._dialect.unusable(fault, *remedy)
        if fault.transient and fault.retry_after:
            for gate in dict.fromkeys([self._gate, self._shared]):
                await gate.pause(fault.retry_after)
