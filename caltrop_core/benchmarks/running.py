"""Runs answers against their problems' tests, each in the sandbox."""

import contextlib
import functools
import queue
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from types import CodeType
from typing import Literal

from caltrop_core.benchmarks.extraction import extract
from caltrop_core.benchmarks.problem import Problem
from caltrop_core.benchmarks.syntax import compiled
from caltrop_core.errors import InputError
from caltrop_core.sandbox import Run, Sandbox

SCORER_VERSION = 2
"""Raise it with any change that can alter an outcome, so that stored outcomes are computed again."""
MIN_SECONDS = 4.0
REFERENCE_FACTOR = 4.0
_MAX_REFERENCE_SECONDS = 120.0
_MAX_PRECOMPILED_CHARACTERS = 10_000
# Tests may stand behind `if __name__ == "__main__"` and must run; an answer's examples there must not.
_AS_MAIN = compiled("__name__ = '__main__'")

_Step = str | CodeType
Status = Literal["passed", "failed", "no_code", "timed_out"]


@dataclass(frozen=True)
class Outcome:
    status: Status
    seconds: float
    """Processor time of the answer and its tests."""
    f1: float | None = None


def run_answers(pairs: Sequence[tuple[Problem, str]], *, workers: int) -> list[Outcome]:
    """The outcome of each (problem, reply), in order. Raises `SandboxUnavailableError` without a sandbox."""
    if workers < 1:
        raise InputError(f"`workers` is {workers}. Use 1 or more.")
    sandboxes = [Sandbox() for _ in range(min(workers, len(pairs)))]
    idle: queue.SimpleQueue[Sandbox] = queue.SimpleQueue()
    for sandbox in sandboxes:
        idle.put(sandbox)

    def run_one(trial: "_Trial", code: list[list[_Step]] | None) -> Outcome:
        sandbox = idle.get()
        try:
            sandbox.start()
            if not code:
                return Outcome("no_code" if code is None else "failed", 0.0)
            return trial.outcome(sandbox, code)
        finally:
            idle.put(sandbox)

    pool, ahead = ThreadPoolExecutor(workers), threading.Semaphore(4 * workers)
    try:
        # Parsing changes the warning filters, which threads share, so it stays in this one.
        trial = functools.cache(_Trial)
        runs = []
        for problem, reply in pairs:
            runs.append(pool.submit(run_one, trial(problem), _programs(problem, reply)))
            # Racing ahead would hold the interpreter's lock while the sandboxes wait for their next answer.
            runs[-1].add_done_callback(lambda _: ahead.release())
            ahead.acquire()
            if runs[0].done():
                runs[0].result()  # without a sandbox, refuse at once
        return [run.result() for run in runs]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for sandbox in sandboxes:
            sandbox.close()
        pool.shutdown()


def _programs(problem: Problem, reply: str) -> list[list[_Step]] | None:
    found, precompiled = extract(problem, reply), functools.cache(_precompiled)
    return None if found is None else [list(map(precompiled, sources)) for sources in found]


def _precompiled(source: str) -> _Step:
    """Compiling runs nothing, and is cheaper here than in a fresh fork.

    What could take long is left to the sandbox: each nested `finally` doubles the compiler's work.
    """
    if len(source) <= _MAX_PRECOMPILED_CHARACTERS and "finally" not in source:
        with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            return compiled(source)
    return source


class _Trial:
    """What the answers to one problem share."""

    def __init__(self, problem: Problem) -> None:
        try:
            self._starter, self._tests = compiled(problem.starter), compiled(problem.tests)
        except SyntaxError as error:
            raise InputError(f"{problem.task_id} does not compile ({error.msg}). Correct it.") from None
        self._reference = problem.reference
        self._limit: float | None = None

    def outcome(self, sandbox: Sandbox, programs: list[list[_Step]]) -> Outcome:
        """That of the first program to pass, or else of the shortest."""
        tried: list[Outcome] = []
        for code in programs:
            tried.append(self._outcome(sandbox, code))
            if tried[-1].status == "passed":
                return tried[-1]
            if len(tried) > 1 and tried[0].seconds > MIN_SECONDS / 4:
                break  # a slow wrong answer would be as slow in each
        return tried[0]

    def _outcome(self, sandbox: Sandbox, code: list[_Step]) -> Outcome:
        """Timing the reference only after a time-out gives the same outcomes as timing it first, for less."""
        seconds = self._limit or MIN_SECONDS
        run = self._run(sandbox, code, seconds)
        if run.timed_out and self._reference:
            if self._limit is None:
                reference = self._run(sandbox, [self._reference], _MAX_REFERENCE_SECONDS)
                self._limit = max(MIN_SECONDS, REFERENCE_FACTOR * reference.seconds * reference.finished)
            if self._limit > seconds:
                run = self._run(sandbox, code, self._limit)
        return Outcome("passed" if run.finished else "timed_out" if run.timed_out else "failed", run.seconds)

    def _run(self, sandbox: Sandbox, code: list[_Step], seconds: float) -> Run:
        return sandbox.run([self._starter, *code, _AS_MAIN, self._tests], seconds=seconds)
