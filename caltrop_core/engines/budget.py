"""A hard cap on what a run spends: the most that a request can cost is set aside before it is sent."""

import asyncio
from collections.abc import Sequence
from typing import Protocol

from caltrop_core.conversation import Conversation
from caltrop_core.engines.config import Model, Price
from caltrop_core.errors import CaltropError

# What a provider's chat template may add to a request.
_TEMPLATE_TOKENS = 64
_POLL_SECONDS = 0.02


class OverBudgetError(CaltropError):
    """The cap is reached, which stops the whole run."""


def bytes_of(chats: Sequence[Conversation]) -> list[int]:
    return [
        sum(len(message["content"].encode(errors="replace")) for message in chat.messages) for chat in chats
    ]


def most_at(price: Price, prompt_bytes: Sequence[int], max_tokens: int) -> float:
    """With a token for every byte, and every reply at its limit."""
    read = sum(prompt_bytes) + _TEMPLATE_TOKENS * len(prompt_bytes)
    return price.of(read, len(prompt_bytes) * max_tokens)


def most_dollars(model: Model, prompt_bytes: Sequence[int], max_tokens: int) -> float | None:
    """None if the price is unknown."""
    price = model.kind(model).price
    return most_at(price, prompt_bytes, max_tokens) if price else None


class Budget(Protocol):
    async def reserve(self, dollars: float) -> bool:
        """Sets so much aside, if that much is left."""

    async def refund(self, dollars: float) -> None: ...


class Purse:
    """A budget for one event loop. What a lost worker had set aside stays spent."""

    def __init__(self, dollars: float) -> None:
        self._left = dollars

    async def reserve(self, dollars: float) -> bool:
        if fits := dollars <= self._left:
            self._left -= dollars
        return fits

    async def refund(self, dollars: float) -> None:
        self._left += dollars


class Tab:
    """One batch's use of a budget. It gives up only with nothing in flight, so no paid reply is lost."""

    def __init__(self, budget: Budget) -> None:
        self._budget, self._open, self._turn = budget, 0, asyncio.Lock()

    async def open(self, dollars: float) -> None:
        async with self._turn:
            while True:
                refunds_to_come = self._open
                if await self._budget.reserve(dollars):
                    self._open += 1
                    return
                if not refunds_to_come:
                    raise OverBudgetError(
                        "The run stopped at its spending cap, `max_dollars`. Every reply is kept. "
                        "Run again to go on, with the cap counted afresh."
                    )
                await asyncio.sleep(_POLL_SECONDS)

    async def close(self, refund: float) -> None:
        await self._budget.refund(refund)
        self._open -= 1
