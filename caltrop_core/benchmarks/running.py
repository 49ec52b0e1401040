"""Runs answers against their problems' tests, each in the sandbox."""

import queue
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

from caltrop_core.benchmarks.extraction import extract
from caltrop_core.benchmarks.problem import Problem
from caltrop_core.errors import InputError
from caltrop_core.sandbox import Sandbox

SCORER_VERSION = 1
"""Raise it with any change that can alter an outcome, so that stored outcomes are computed again."""
MIN_SECONDS = 4.0
REFERENCE_FACTOR = 4.0
_MAX_REFERENCE_SECONDS = 120.0
# Tests may stand behind `if __name__ == "__main__"` and must run; an answer's examples there must not.
_AS_MAIN = "__name__ = '__main__'"

Status = Literal["passed", "failed", "no_code", "timed_out"]


@dataclass(frozen=True)
class Outcome:
    status: Status
    seconds: float
    """Processor time of the answer and its tests."""


def run_answers(pairs: Sequence[tuple[Problem, str]], *, workers: int) -> list[Outcome]:
    """The outcome of each (problem, reply), in order. Raises `SandboxUnavailableError` without a sandbox."""
    if workers < 1:
        raise InputError(f"`workers` is {workers}. Use 1 or more.")
    sandboxes = [Sandbox() for _ in range(min(workers, len(pairs)))]
    idle: queue.SimpleQueue[Sandbox] = queue.SimpleQueue()
    for sandbox in sandboxes:
        idle.put(sandbox)
    limits: dict[str, float] = {}

    def run_one(problem: Problem, code: list[str] | None) -> Outcome:
        if not code:
            return Outcome("no_code" if code is None else "failed", 0.0)
        sandbox = idle.get()
        try:
            return _test(sandbox, problem, code, limits)
        finally:
            idle.put(sandbox)

    pool = ThreadPoolExecutor(workers)
    try:
        # Parsing changes the warning filters, which threads share, so it stays in this one.
        runs: list[Future[Outcome]] = [
            pool.submit(run_one, problem, extract(problem, reply)) for problem, reply in pairs
        ]
        return [run.result() for run in runs]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for sandbox in sandboxes:
            sandbox.close()
        pool.shutdown()


def _test(sandbox: Sandbox, problem: Problem, code: list[str], limits: dict[str, float]) -> Outcome:
    """Timing the reference only after a time-out gives the same outcomes as timing it first, for less."""
    seconds = limits.get(problem.id, MIN_SECONDS)
    run = sandbox.run(_program(problem, code), seconds=seconds)
    if run.timed_out and problem.reference:
        if problem.id not in limits:
            reference = sandbox.run(_program(problem, [problem.reference]), seconds=_MAX_REFERENCE_SECONDS)
            limits[problem.id] = max(MIN_SECONDS, REFERENCE_FACTOR * reference.seconds * reference.finished)
        if limits[problem.id] > seconds:
            run = sandbox.run(_program(problem, code), seconds=limits[problem.id])
    return Outcome("passed" if run.finished else "timed_out" if run.timed_out else "failed", run.seconds)


def _program(problem: Problem, code: list[str]) -> list[str]:
    return [problem.starter, *code, _AS_MAIN, problem.tests]
