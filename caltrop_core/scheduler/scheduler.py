"""Runs jobs as far as they go, has their units performed, and runs them again."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Generic, TypeVar

from caltrop_core.engines.budget import OverBudgetError
from caltrop_core.errors import AwaitingAnswersError, BadDataError, CaltropError, InputError, LostError
from caltrop_core.identity import identify
from caltrop_core.scheduler.cache import Cache
from caltrop_core.scheduler.calibrate import Calibrate
from caltrop_core.scheduler.executor import Ended, Executor, Watcher, failure_of
from caltrop_core.scheduler.generate import Generate
from caltrop_core.scheduler.job import Job, Waiting
from caltrop_core.scheduler.unit import Stage, Unit
from caltrop_core.store.tables import Change

MOST_LOSSES = 2
POLL_SECONDS, COMMIT_SECONDS, QUICK_SECONDS = 1.0, 10.0, 0.5
J = TypeVar("J", bound=Job)


class Scheduler(Generic[J]):
    """A job is run again only when a unit that it waits for has ended."""

    def __init__(self, cache: Cache, jobs: Sequence[J], walk: Callable[[J], object]) -> None:
        self.cache, self.store, self.jobs, self._walk = cache, cache.store, jobs, walk
        # Jobs that were run since the caller last emptied this.
        self.moved: dict[str, J] = {}
        self._stale = {job.name: job for job in jobs}
        self._errors: dict[str, CaltropError] = {}
        # For each unit, how often it was cut short.
        self._losses = Counter[str]()
        self._waiters: dict[str, dict[str, J]] = defaultdict(dict)
        self._over_budget: OverBudgetError | None = None

    def pending(self, *, until: Stage = Stage.SCORE) -> list[Unit]:
        """The units whose inputs are stored and whose outputs are not."""
        if self._stale:
            with self.store.reading():
                for job in self._stale.values():
                    self._advance(job)
            self.moved, self._stale = self.moved | self._stale, {}
        return list({u.id: u for job in self.jobs for u in job.units if u.stage.is_within(until)}.values())

    def _advance(self, job: J) -> None:
        job.steps, job.waiting = [], {}
        job.error = failure_of(partial(self._try, job), job.name, identify(job.name), self.store.files)
        if isinstance(job.error, InputError):
            raise job.error
        # What a unit will load is checked only now, so that finished work needs nothing of this machine.
        if loads := {load for unit in job.units for load in unit.loads} - job.loads:
            job.loads |= loads
            return self._advance(job)
        for unit in job.units:
            self._waiters[unit.id][job.name] = job
            if error := self._errors.get(unit.id):
                job.error = error if job.status != "failed" else job.error
                del job.waiting[unit.id]
        if job.status == "failed":
            job.waiting = {}
        return None

    def _try(self, job: J) -> None:
        with suppress(Waiting):
            self._walk(job)

    def start_over(self) -> None:
        self._stale = {job.name: job for job in self.jobs}

    def ended(self, unit: Unit, error: CaltropError | None = None) -> None:
        """Call once the unit's parts are committed."""
        if isinstance(error, OverBudgetError):
            self._over_budget = error
        elif error and not (isinstance(error, LostError) and self._losses[unit.id] < MOST_LOSSES):
            self._errors[unit.id] = error
        elif error or isinstance(unit, Generate):
            # A lost shard is made anew, of what is unanswered.
            self._losses[unit.id] += bool(error)
            for request in unit.requests if isinstance(unit, Generate) else ():
                self.cache.claims.pop(request.id, None)
                self.cache.attempted.update([] if error else [request.id])
        elif isinstance(unit, Calibrate) and unit.earlier:
            # Jobs that are done may have used another precision.
            self.start_over()
        self._stale |= self._waiters.pop(unit.id, {})

    def run(
        self,
        executor: Executor,
        *,
        changes: Callable[[], list[Change]],
        until: Stage = Stage.SCORE,
        watcher: Watcher | None = None,
    ) -> None:
        """Submits what is ready, commits what has ended, and looks again."""
        watcher, moved = watcher or Watcher(), self.jobs
        while True:
            with self.store.reading():
                ready, unsaved = self.pending(until=until), changes()
            watcher.planned(moved, ready)
            # First, so that no reply is ever stored without its request.
            self.store.apply(unsaved)
            if not (ended := self._perform([] if self.halt else ready, executor, watcher)):
                return
            self.store.commit_inbox()
            for unit, error in ended:
                self.store.files.clear_progress(unit.id)
                self.ended(unit, error)
            moved = list(self._stale.values())

    def _perform(self, ready: list[Unit], executor: Executor, watcher: Watcher) -> list[Ended]:
        """Opening the store takes longer than many a unit, so quick ones share a commit."""
        ended, deadline = list[Ended](), time.monotonic() + QUICK_SECONDS
        while not ended or (ready and time.monotonic() < deadline and not any(error for _, error in ended)):
            for unit in (started := executor.submit(ready)):
                watcher.started(unit)
            if not (started if ended else executor.running):
                break
            with self._following(executor.running, watcher):
                ended += (collected := executor.collect())
            for unit, error in collected:
                watcher.ended(unit, failed=error is not None)
            done = {unit.id for unit, _ in ended}
            ready = [unit for unit in ready if unit.id not in done and unit.engine is None]
        return ended

    @contextmanager
    def _following(self, units: list[Unit], watcher: Watcher) -> Iterator[None]:
        """Reports progress, and lets queries see the replies of a long shard as they come."""
        over = threading.Event()

        def follow() -> None:
            committed = time.monotonic()
            # The commit that follows the units reports whatever is wrong with the store.
            with suppress(CaltropError, OSError):
                while not over.wait(POLL_SECONDS):
                    for unit in units:
                        watcher.advanced(unit, self.store.files.progress(unit.id))
                    if time.monotonic() - committed > COMMIT_SECONDS:
                        self.store.commit_inbox()
                        committed = time.monotonic()

        (thread := threading.Thread(target=follow, name="caltrop-progress", daemon=True)).start()
        try:
            yield
        finally:
            over.set()
        thread.join()

    @property
    def halt(self) -> CaltropError | None:
        """An error after which no more work should start: bad data, a wrong setting, or no money."""
        errors = (job.error for job in self.jobs)
        return next((e for e in errors if isinstance(e, BadDataError | InputError)), self._over_budget)

    @property
    def failed(self) -> list[J]:
        return [job for job in self.jobs if job.status == "failed"]

    def raise_failures(self) -> None:
        if halt := self.halt:
            raise halt
        awaited = [str(error) for error in self._errors.values() if isinstance(error, AwaitingAnswersError)]
        failed = defaultdict(list)
        for job in self.failed:
            failed[str(job.error)].append(job.name)
        lines = [f"{why}\n  Failed: {'; '.join(names)}" for why, names in failed.items()]
        if lines or awaited:
            raise (CaltropError if lines else AwaitingAnswersError)("\n".join(lines + awaited))
