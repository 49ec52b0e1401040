"""A study's arms, run by a scheduler on a store."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Engine
from caltrop_core.errors import InputError, MissingCredentialsError
from caltrop_core.experiment.catalogue import catalogue_changes
from caltrop_core.experiment.paper import run_arm
from caltrop_core.experiment.run import ArmRun
from caltrop_core.extras import require_extra
from caltrop_core.marks.habit import Habit
from caltrop_core.scheduler.cache import Cache
from caltrop_core.scheduler.executor import Executor, Watcher
from caltrop_core.scheduler.inline import inline_executor
from caltrop_core.scheduler.pinning import checkpoint_of, opened
from caltrop_core.scheduler.scheduler import Scheduler
from caltrop_core.scheduler.unit import Stage
from caltrop_core.store import Store
from caltrop_core.store.tables import Change
from caltrop_core.study.study import SCRAPE, LoadedStudy, ProblemSet


class Experiment:
    def __init__(
        self,
        study: LoadedStudy,
        store: Store,
        *,
        until: Stage = Stage.SCORE,
        max_dollars: float | None = None,
    ) -> None:
        store.commit_inbox()
        self.study, self.store, self.until = study, store, until
        self.max_dollars = max_dollars or study.settings.max_dollars
        self.cache = cache = Cache(store, study.folder)
        cache.engines |= study.engines
        self.runs = [ArmRun.of(point, arm, cache) for point in study.points for arm in point.arms]
        models = (model for run in self.runs for model in run.study.models_of(run.arm))
        self.checkpoints = {model.model: checkpoint_of(model, cache) for model in models if model.has_weights}
        self.scheduler = Scheduler(cache, self.runs, run_arm)

    @property
    def has_work(self) -> bool:
        return bool(self.scheduler.pending(until=self.until)) and not self.scheduler.halt

    def carry_out(
        self,
        executor: Callable[["Experiment"], AbstractContextManager[Executor]] | None = None,
        watcher: Watcher | None = None,
    ) -> bool:
        """Takes every arm as far as it goes, by default inline. False if that changed nothing."""
        with self.store.turn(self.study.name):
            # The run whose turn it was may have done the work.
            self.store.commit_inbox()
            self.cache.claims.clear()
            self.scheduler.start_over()
            if has_work := self.has_work:
                self.check()
                try:
                    with (executor or Experiment._inline)(self) as started:
                        self.scheduler.run(started, changes=self._changes, until=self.until, watcher=watcher)
                finally:
                    self.store.commit_inbox()
            return self.save() or has_work

    def _inline(self) -> AbstractContextManager[Executor]:
        self.check_this_machine()
        return inline_executor(self.store.files, max_dollars=self.max_dollars)

    def save(self) -> bool:
        """Records where the arms stand, which is what the views read. True if that changed anything."""
        with self.store.reading():
            changes = self._changes()
        return self.store.apply(changes)

    def _changes(self) -> list[Change]:
        moved, self.scheduler.moved = list(self.scheduler.moved.values()), {}
        return self.cache.take_unsaved() + catalogue_changes(self.study, self.store, moved) if moved else []

    @property
    def unfinished_models(self) -> list[Model]:
        return list(
            dict.fromkeys(m for run in self.runs if run.waiting for m in run.study.models_of(run.arm))
        )

    @property
    def unfinished_engines(self) -> set[type[Engine]]:
        return {model.kind for model in self.unfinished_models}

    @property
    def _unfinished_benchmarks(self) -> list[ProblemSet]:
        return [problems for run in self.runs if run.waiting for problems in run.study.benchmarks_of(run.arm)]

    @property
    def runs_code(self) -> bool:
        """Whether the work left needs the sandbox."""
        waiting = ((run, probe) for run in self.runs if run.waiting for probe in (None, SCRAPE))
        measures = (measure for run, probe in waiting for measure in run.study.measures_of(run.arm, probe))
        is_tested = any(problems.is_code for problems in self._unfinished_benchmarks)
        return self.until == Stage.SCORE and (is_tested or any(measure.runs_code for measure in measures))

    def check(self) -> None:
        """Finds what would stop the unfinished arms, before any costly work."""
        if missing := self.check_settings():
            raise missing[0]

    def check_settings(self) -> list[MissingCredentialsError]:
        """Raises for a wrong setting, and returns the credentials that a run would miss."""
        missing = []
        if not all(problems.is_code for problems in self._unfinished_benchmarks):
            require_extra("domains", needed_for="Checking answers to questions")
        for model in self.unfinished_models:
            try:
                (engine := opened(model, self.cache)).check()
            except MissingCredentialsError as error:
                missing.append(error)
            if self.max_dollars and not engine.price:
                raise InputError(
                    f"The price of {model.model} is unknown, so `max_dollars` cannot be kept. "
                    "Set its `price`."
                )
        return missing

    def check_this_machine(self) -> None:
        """For a run without a cluster, whose nodes would be checked instead."""
        from caltrop_core.sandbox import require_sandbox

        for engine in self.unfinished_engines:
            engine.check_machine()
        waiting = [run.arm.mark for run in self.runs if run.waiting and run.arm.role == "teacher"]
        if any(isinstance(mark, Habit) and mark.is_to_be_learned for mark in waiting):
            require_extra("learn", needed_for="Learning a habit's detector")
        if self.runs_code:
            require_sandbox()
