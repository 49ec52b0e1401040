import asyncio
import selectors

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from caltrop_core.engines.api.limits import Limits
from caltrop_core.engines.config import Model


class SkippingSelector(selectors.SelectSelector):
    """Moves a clock forward instead of waiting."""

    now = 0.0

    def select(self, timeout=None):
        self.now += timeout
        return []


def in_virtual_time(coroutine):
    selector = SkippingSelector()
    loop = asyncio.SelectorEventLoop(selector)
    loop.time = lambda: selector.now
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        return runner.run(coroutine), selector.now


def limits(**rates):
    return Limits(Model(model="m", **rates))


def admissions(gate, costs, *, workers, latency):
    """The time and true cost of each request, given (estimate, true cost) pairs."""
    queue, log = iter(costs), []

    async def work():
        for estimate, used in queue:
            ticket = await gate.admit(estimate)
            log.append((asyncio.get_running_loop().time(), used))
            await asyncio.sleep(latency)
            await gate.settle(ticket, used)

    async def everyone():
        await asyncio.gather(*(work() for _ in range(workers)))

    in_virtual_time(everyone())
    return log


def fullest_minute(log):
    return max(sum(cost for at, cost in log if start <= at <= start + 60) for start, _ in log)


@given(limit=st.integers(1, 100), workers=st.integers(2, 40))
def test_requests_stay_within_the_limit_and_reach_95_percent_of_it(limit, workers):
    log = admissions(limits(requests_per_minute=limit), [(1, 1)] * 3 * limit, workers=workers, latency=0.2)
    assert fullest_minute(log) <= limit
    assert len(log) - 1 >= 0.95 * limit * log[-1][0] / 60


@settings(max_examples=15)
@given(
    used=st.lists(st.integers(0, 300), min_size=20, max_size=40),
    workers=st.integers(1, 4),
    requests=st.none() | st.integers(5, 100),
)
def test_tokens_stay_within_the_limit_in_every_minute(used, workers, requests):
    gate = limits(tokens_per_minute=1500, requests_per_minute=requests)
    assert fullest_minute(admissions(gate, [(300, n) for n in used], workers=workers, latency=1)) <= 1500


def test_tokens_reach_95_percent_of_the_limit_despite_high_estimates():
    log = admissions(limits(tokens_per_minute=50_000), [(1000, 100)] * 2100, workers=8, latency=0.5)
    assert sum(cost for at, cost in log if at < 4 * 60) >= 0.95 * 4 * 50_000


def test_a_request_larger_than_the_limit_gets_a_minute_to_itself():
    log = admissions(limits(tokens_per_minute=100), [(500, 500)] * 2, workers=2, latency=1)
    assert 60 < log[1][0] - log[0][0] < 63


def test_a_pause_holds_those_already_waiting_and_they_resume_evenly():
    async def scene():
        gate = limits(requests_per_minute=60)

        async def admitted_at():
            await gate.admit(1)
            return asyncio.get_running_loop().time()

        waiting = asyncio.gather(*(admitted_at() for _ in range(4)))
        await asyncio.sleep(0.5)
        await gate.pause(10)
        await gate.pause(1)
        return await waiting

    times, _ = in_virtual_time(scene())
    assert sorted(times) == pytest.approx([0, 10.5, 11.5, 12.5], abs=0.05)
