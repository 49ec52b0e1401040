"""Rate limits, and the pause that a server asks for, shared by everyone who calls one model."""

import asyncio
import itertools
import math
import threading
from collections import deque
from typing import Protocol

from caltrop_core.engines.config import Model

# Our minute is 2% longer than the server's, since requests take unequal times to reach it.
MINUTE = 60 * 1.02
# A request that misses its turn by more than this takes a new one, so that late ones never bunch up.
LATE_SECONDS = 0.1
POLL_SECONDS = 0.1


class Gate(Protocol):
    """Arguments and results are plain numbers, so that a gate can live in another process."""

    async def admit(self, tokens: int) -> int:
        """Waits until a request of about so many tokens may be sent, and returns its ticket."""

    async def settle(self, ticket: int, tokens: int) -> None:
        """Replaces a request's estimate by what it used."""

    async def pause(self, seconds: float) -> None:
        """Admits nothing for this long."""

    async def paused_for(self) -> float:
        """The seconds of pause that are left."""


def _now() -> float:
    return asyncio.get_running_loop().time()


class Limits:
    """A gate for one process, on any number of threads and event loops.

    Requests are evenly spaced, because providers enforce a minute's limit over a few seconds too.
    Tokens are counted over a sliding minute, since their true number is known only afterwards.
    """

    def __init__(self, model: Model) -> None:
        self._spacing = MINUTE / model.requests_per_minute if model.requests_per_minute else 0.0
        self._token_limit = model.tokens_per_minute
        self._next_turn = self._paused_until = -math.inf
        self._tickets = itertools.count()
        self._held: dict[int, int] = {}
        self._total_held = 0
        self._expiries: deque[tuple[float, int]] = deque()
        self._lock = threading.Lock()

    async def admit(self, tokens: int) -> int:
        ticket = next(self._tickets)
        if self._token_limit is None:
            await self._wait_for_turn()
            return ticket
        while not self._hold(ticket, tokens, self._token_limit):
            await asyncio.sleep(POLL_SECONDS)
        try:
            await self._wait_for_turn()
        finally:
            with self._lock:
                self._expiries.append((_now() + MINUTE, ticket))
        return ticket

    async def settle(self, ticket: int, tokens: int) -> None:
        with self._lock:
            if ticket in self._held:
                self._total_held += tokens - self._held[ticket]
                self._held[ticket] = tokens

    async def pause(self, seconds: float) -> None:
        with self._lock:
            self._paused_until = max(self._paused_until, _now() + seconds)

    async def paused_for(self) -> float:
        return max(0.0, self._paused_until - _now())

    def _hold(self, ticket: int, tokens: int, limit: float) -> bool:
        with self._lock:
            while self._expiries and self._expiries[0][0] <= _now():
                self._total_held -= self._held.pop(self._expiries.popleft()[1])
            # An estimate above the whole limit gets a minute to itself, instead of waiting for ever.
            if self._total_held and self._total_held + tokens > limit:
                return False
            self._held[ticket] = tokens
            self._total_held += tokens
            return True

    async def _wait_for_turn(self) -> None:
        while True:
            with self._lock:
                turn = max(self._next_turn, self._paused_until, _now())
                self._next_turn = turn + self._spacing
            if turn > _now():
                await asyncio.sleep(turn - _now())
            if self._paused_until <= turn and (not self._spacing or _now() - turn <= LATE_SECONDS):
                return
