"""The `inline` executor, which works in this process."""

import ctypes
import os
import threading
from collections.abc import Hashable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager

from caltrop_core.engines import warm
from caltrop_core.engines.api.limits import Limits
from caltrop_core.engines.budget import LocalBudget
from caltrop_core.engines.engine import Worker
from caltrop_core.errors import CaltropError
from caltrop_core.scheduler.executor import Ended, perform
from caltrop_core.scheduler.unit import Unit
from caltrop_core.store.files import Files
from caltrop_core.threads import thread_count

_MOST_CALLS = 64


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class InlineExecutor:
    """Endpoints are called side by side, on threads. All other units take turns on the caller's thread."""

    def __init__(self, files: Files, threads: ThreadPoolExecutor, *, max_dollars: float | None) -> None:
        self._files, self._threads, self._budget = (
            files,
            threads,
            LocalBudget(max_dollars) if max_dollars else None,
        )
        self._gates: dict[Hashable, Limits] = {}
        self._calls: dict[Future[CaltropError | None], Unit] = {}
        self._callers: set[int] = set()
        self._own: Unit | None = None
        self._last: Unit | None = None

    @property
    def running(self) -> list[Unit]:
        return [*self._calls.values(), *filter(None, [self._own])]

    def submit(self, units: list[Unit]) -> list[Unit]:
        started = []
        for unit in units:
            if unit.api and not any(unit.clashes_with(other) for other in self._calls.values()):
                gate = self._gates.setdefault(unit.endpoint, Limits(unit.api))
                worker = Worker(self._files, gate=gate, budget=self._budget)
                self._calls[self._threads.submit(self._call, unit, worker)] = unit
                started.append(unit)
        if units and not self._calls:
            self._own = min(units, key=lambda unit: unit.priority(after=self._last))
            started.append(self._own)
        return started

    def _call(self, unit: Unit, worker: Worker) -> CaltropError | None:
        self._callers.add(threading.get_ident())
        try:
            return perform(unit, worker)
        finally:
            self._callers.discard(threading.get_ident())

    def collect(self) -> list[Ended]:
        if unit := self._own:
            if unit.checkpoint:
                import torch

                torch.set_num_threads(thread_count(_cores()))
            error = perform(unit, Worker(self._files, cpus=_cores()))
            self._own, self._last = None, unit if unit.checkpoint else self._last
            return [(unit, error)]
        # A notebook's interrupt does not end an untimed wait.
        while not (done := wait(self._calls, timeout=0.2, return_when=FIRST_COMPLETED).done):
            pass
        return [(self._calls.pop(future), future.result()) for future in done]

    def interrupt(self) -> None:
        """As Ctrl-C would on their own threads, so that calls stop and save what they have."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for thread in list(self._callers):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread), ctypes.py_object(KeyboardInterrupt)
            )


@contextmanager
def inline_executor(files: Files, *, max_dollars: float | None) -> Iterator[InlineExecutor]:
    with ThreadPoolExecutor(_MOST_CALLS, "caltrop-call") as threads:
        executor = InlineExecutor(files, threads, max_dollars=max_dollars)
        try:
            yield executor
        finally:
            executor.interrupt()
            warm.stop_vllm()
