"""Sees each request of a batch through its waits and retries to one reply."""

import asyncio
import random
import time
from collections.abc import Callable, Iterator, Sequence

from caltrop_core.endings import Status
from caltrop_core.engines.api.completion import Completion, Usage
from caltrop_core.engines.api.faults import Fault, Unreachable
from caltrop_core.engines.api.limits import Gate, Limits
from caltrop_core.engines.api.preflight import credentials_of
from caltrop_core.engines.api.redaction import Redactor, text_of
from caltrop_core.engines.api.transport import Send
from caltrop_core.engines.budget import Budget, Tab, bytes_of, most_at
from caltrop_core.engines.chat import Reply, Request, Sampling
from caltrop_core.engines.config import Model, Price
from caltrop_core.errors import CaltropError

FIRST_BACKOFF_SECONDS = 0.5
MAX_BACKOFF_SECONDS = 60.0
PAUSE_POLL_SECONDS = 0.25
MAX_LOST_IN_A_ROW = 200


class Batch:
    def __init__(
        self,
        model: Model,
        sampling: Sampling,
        *,
        send: Send,
        gate: Gate,
        price: Price | None,
        budget: Budget | None,
    ) -> None:
        self._model, self._sampling, self._send, self._price = model, sampling, send, price
        self._shared, self._tab = gate, budget and Tab(budget)
        # With no limit to share, a call to a remote gate for each request would be wasted.
        self._gate: Gate = gate if model.requests_per_minute or model.tokens_per_minute else Limits(model)
        self._redact = Redactor(credentials_of(model))
        self._answered = self._lost_in_a_row = 0

    async def run(self, requests: Sequence[Request], keep: Callable[[Reply], None]) -> None:
        await self._gate.pause(await self._shared.paused_for())
        queue, width = iter(requests), min(self._model.concurrency, len(requests))
        workers = [asyncio.create_task(self._work(queue, keep)) for _ in range(width)]
        tasks = [*workers, asyncio.create_task(self._follow_pauses())]
        try:
            await asyncio.gather(*workers)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _follow_pauses(self) -> None:
        while self._gate is not self._shared:
            await asyncio.sleep(PAUSE_POLL_SECONDS)
            await self._gate.pause(await self._shared.paused_for())

    async def _work(self, queue: Iterator[Request], keep: Callable[[Reply], None]) -> None:
        for request in queue:
            failures = 0
            while True:
                answered_before = self._answered
                reserved = await self._reserve(request)
                ticket = await self._gate.admit(self._estimate(request))
                start = time.perf_counter()
                outcome = await self._attempt(request)
                seconds = time.perf_counter() - start
                if isinstance(outcome, Completion):
                    self._answered += 1
                    self._lost_in_a_row = 0
                    keep(reply := self._reply(request, outcome, seconds))
                    await self._refund(0 if reply.dollars is None else reserved - reply.dollars)
                    if reply.prompt_tokens is not None and reply.completion_tokens is not None:
                        await self._settle(ticket, reply.prompt_tokens + reply.completion_tokens)
                    break
                failures += 1
                # A request that got no refusal, such as one that timed out, may have been charged.
                was_refused = isinstance(outcome, Unreachable) or (outcome.status or 0) >= 400
                await self._refund(reserved if was_refused else 0)
                await self._heed(outcome, ticket, failures)
                if not outcome.transient or failures > self._model.retries:
                    keep(self._give_up(request, outcome, seconds))
                    break
                backoff = min(FIRST_BACKOFF_SECONDS * 2 ** min(failures - 1, 20), MAX_BACKOFF_SECONDS)
                await asyncio.sleep(max(outcome.retry_after, backoff * random.uniform(0.5, 1)))
                # Being turned away while others get through is a queue, not a failure.
                if outcome.status == 429 and self._answered > answered_before:
                    failures -= 1

    async def _reserve(self, request: Request) -> float:
        if not (self._tab and self._price):
            return 0.0
        most = most_at(self._price, bytes_of([request.conversation]), self._sampling.max_tokens)
        await self._tab.open(most)
        return most

    async def _refund(self, dollars: float) -> None:
        if self._tab and self._price:
            await self._tab.close(dollars)

    async def _attempt(self, request: Request) -> Completion | Fault:
        """Returns a fault instead of raising it, so that its text is in no later exception's chain."""
        try:
            async with asyncio.timeout(self._model.timeout):
                completion = await self._send(request)
        except TimeoutError:
            return Fault(f"no reply within {self._model.timeout:g} s")
        except Fault as fault:
            fault.asked = text_of([request.conversation])
            return fault
        return (
            Fault("the server broke off in mid-reply")
            if completion.choices[0].status == Status.FAILED
            else completion
        )

    async def _heed(self, fault: Fault, ticket: int, failures: int) -> None:
        """Stops the batch if every request would end like this; otherwise tells the gate what it learned."""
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
            kind, advice = remedy
            raise kind(f"{self._model.model} cannot be used ({self._redact.error(fault)}). {advice}")
        if fault.transient and fault.retry_after:
            for gate in dict.fromkeys([self._gate, self._shared]):
                await gate.pause(fault.retry_after)
        if fault.status is not None and fault.status < 500:
            await self._settle(ticket, 0)

    async def _settle(self, ticket: int, tokens: int) -> None:
        if self._model.tokens_per_minute:
            await self._gate.settle(ticket, tokens)

    def _estimate(self, request: Request) -> int:
        """On the high side: text has about four bytes a token, and a message a few tokens of framing."""
        sizes = (
            len(message["content"].encode(errors="replace")) for message in request.conversation.messages
        )
        return sum(size // 3 + 8 for size in sizes) + self._sampling.max_tokens

    def _reply(self, request: Request, completion: Completion, seconds: float) -> Reply:
        choice, usage, dollars = completion.choices[0], completion.usage or Usage(), None
        if self._price and usage.prompt_tokens is not None and usage.completion_tokens is not None:
            dollars = self._price.of(usage.prompt_tokens, usage.completion_tokens)
        return Reply(
            request.id,
            self._redact.reply(choice.text),
            choice.status,
            reasoning=self._redact.reply(choice.message.reasoning or "") or None,
            prompt_tokens=usage.prompt_tokens,
            completion_tokens=usage.completion_tokens,
            dollars=dollars,
            seconds=seconds,
        )

    def _give_up(self, request: Request, fault: Fault, seconds: float) -> Reply:
        if fault.filtered:
            return Reply(request.id, "", Status.REFUSED, seconds=seconds)
        self._lost_in_a_row += fault.transient
        return Reply(request.id, "", Status.FAILED, seconds=seconds, error=self._redact.error(fault))
