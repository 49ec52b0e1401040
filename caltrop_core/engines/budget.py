"""A hard cap on what a run spends: the most that a request can cost is set aside before it is sent."""

import asyncio
import json
import threading
import time
from collections.abc import Sequence
from typing import Protocol

from caltrop_core.conversation import Conversation
from caltrop_core.engines.config import Price
from caltrop_core.errors import CaltropError

# What a provider's chat template may add: to a request of two turns, for each further turn, and for tools.
_TEMPLATE_TOKENS, _TURN_TOKENS, _TOOLS_TOKENS = 64, 8, 1000
_POLL_SECONDS = 0.02


class OverBudgetError(CaltropError):
    """The cap is reached, which stops the whole run."""


def bytes_of(chats: Sequence[Conversation]) -> list[int]:
    def size(chat: Conversation) -> int:
        texts = [message["content"] + message.get("reasoning", "") for message in chat.messages]
        calls = [call for message in chat.messages for call in message.get("tool_calls", ())]
        framing = _TURN_TOKENS * len(chat.messages[2:]) + _TOOLS_TOKENS * bool(chat.tools or calls)
        return framing + len(
            "".join([*texts, *map(json.dumps, [*calls, *chat.tools])]).encode(errors="replace")
        )

    return list(map(size, chats))


def most_at(price: Price, prompt_bytes: Sequence[int], max_tokens: int) -> float:
    """With a token for every byte, and every reply at its limit."""
    read = sum(prompt_bytes) + _TEMPLATE_TOKENS * len(prompt_bytes)
    return price.of(read, len(prompt_bytes) * max_tokens)


class Budget(Protocol):
    async def reserve(self, dollars: float) -> bool | None:
        """Sets so much aside, if that much is left. None if it is not, but refunds are still to come."""

    async def refund(self, dollars: float) -> None:
        """Ends one reservation, with what it did not spend."""


class LocalBudget:
    """A budget for one process, on any number of threads and event loops."""

    def __init__(self, dollars: float) -> None:
        self._left, self._in_flight, self._lock = dollars, 0, threading.Lock()

    async def reserve(self, dollars: float) -> bool | None:
        with self._lock:
            if dollars > self._left:
                return None if self._in_flight else False
            self._left -= dollars
            self._in_flight += 1
            return True

    async def refund(self, dollars: float) -> None:
        with self._lock:
            self._left += dollars
            self._in_flight -= 1


class Reservations:
    """One shard's use of a budget. It gives up only with nothing in flight, so no paid reply is lost.

    Other shards' refunds are awaited for `patience` seconds: what a lost worker had set aside stays spent.
    """

    def __init__(self, budget: Budget | None, *, patience: float) -> None:
        self._budget, self._patience, self._turn = budget, patience, asyncio.Lock()
        self._open: dict[str, float] = {}
        self._has_given_up = False

    async def try_open(self, request_id: str, dollars: float) -> bool | None:
        if not (self._budget and dollars):
            return True
        if fits := await self._budget.reserve(dollars):
            self._open[request_id] = dollars
        return fits

    async def open(self, request_id: str, dollars: float) -> None:
        async with self._turn:
            deadline = time.monotonic() + self._patience
            while not self._has_given_up:
                has_own = bool(self._open)
                if fits := await self.try_open(request_id, dollars):
                    return
                # For good: a cheaper request that came next would be sent, and then cancelled with the shard.
                self._has_given_up = not has_own and (fits is False or time.monotonic() > deadline)
                await asyncio.sleep(_POLL_SECONDS)
        raise OverBudgetError(
            "The run stopped at its spending cap, `max_dollars`. Every reply is kept. "
            "Run again to go on, with the cap counted afresh."
        )

    async def close(self, request_id: str, cost: float | None) -> None:
        """A cost that is unknown counts as all that was set aside."""
        if self._budget and request_id in self._open:
            await self._budget.refund(0 if cost is None else self._open[request_id] - cost)
            del self._open[request_id]

    async def aclose(self) -> None:
        for request_id in list(self._open):
            await self.close(request_id, None)
