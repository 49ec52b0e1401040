"""Runs a study, and starts Prefect and Ray only if there is work for them."""

import logging
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from numbers import Real

from caltrop_core.errors import InputError
from caltrop_core.experiment.experiment import Experiment
from caltrop_core.extras import require_extra
from caltrop_core.scheduler.executor import Watcher
from caltrop_core.scheduler.unit import Stage
from caltrop_core.settings import unknown
from caltrop_core.store import Store
from caltrop_core.study.document import StudySource
from caltrop_core.study.study import LoadedStudy
from caltrop_flows.prefect_session import await_prefect, prefect_session
from caltrop_flows.ray_session import cluster_address, ray_session
from caltrop_flows.termination import interrupted_by_sigterm

EXECUTORS = ["inline", "ray"]
_ON_RAY = "Running a study on Ray (`--executor inline` needs none)"
# Not parameters of the flow, since Prefect stores those and shows them in its form.
_prepared: ContextVar[tuple[Experiment, Watcher | None] | None] = ContextVar("prepared", default=None)


def prepared() -> tuple[Experiment, Watcher | None] | None:
    """A function, because the flow is pickled with what it names, and a context variable cannot be."""
    return _prepared.get()


@dataclass(frozen=True)
class Run:
    study: str
    # False if the store already held all of it.
    changed: bool


def check_executor(executor: str, ray_address: str | None) -> None:
    if executor not in EXECUTORS:
        raise InputError(unknown("executor", executor, EXECUTORS))
    if ray_address and executor == "inline":
        raise InputError("A Ray cluster takes the executor `ray`.")


@contextmanager
def orchestrated(ray_address: str | None) -> Iterator[None]:
    """Prefect and Ray, for a flow that is called from this process."""
    require_extra("study", needed_for=_ON_RAY)
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    # That silences the root logger too, through which the store says what it is waiting for.
    logging.getLogger("caltrop").addHandler(logging.lastResort or logging.StreamHandler())
    # Ray starts while the server does.
    with prefect_session(), ray_session(cluster_address(ray_address)):
        import caltrop_flows.study  # noqa: F401  (slow, so it too is done meanwhile)

        await_prefect()
        yield


def run_study(
    path: StudySource,
    *,
    store: Store | None = None,
    executor: str = "ray",
    until: str = "score",
    teacher_only: bool = False,
    max_dollars: float | None = None,
    ray_address: str | None = None,
    watcher: Watcher | None = None,
) -> Run:
    """Runs or resumes. If an arm fails, raises `CaltropError` once the others are done.

    `teacher_only` leaves the students out, and names the study NAME-preflight.
    """
    if until not in (stages := list(map(str, Stage))):
        raise InputError(unknown("stage", until, stages))
    check_executor(executor, ray_address)
    if max_dollars is not None and not (isinstance(max_dollars, Real) and 0 < float(max_dollars) < math.inf):
        raise InputError("`max_dollars` must be a number above 0.")
    study = LoadedStudy(path, teacher_only=teacher_only)
    experiment = Experiment(study, store or Store(), until=Stage(until), max_dollars=max_dollars)
    if not experiment.has_work:
        changed = experiment.save()
    elif executor == "inline":
        with interrupted_by_sigterm():
            changed = experiment.carry_out(watcher=watcher)
    else:
        changed = True
        _as_flow(experiment, teacher_only, ray_address, watcher)
    experiment.scheduler.raise_failures()
    return Run(study.name, changed)


def _as_flow(
    experiment: Experiment, teacher_only: bool, ray_address: str | None, watcher: Watcher | None
) -> None:
    require_extra("study", needed_for=_ON_RAY)
    experiment.check()
    if not cluster_address(ray_address):
        experiment.check_this_machine()
    experiment.save()
    token, study = _prepared.set((experiment, watcher)), experiment.study
    try:
        with orchestrated(ray_address):
            from caltrop_flows.study import study_flow

            name, folder = str(study.path or f"{study.name}.yaml"), str(experiment.store.folder)
            study_flow(name, folder, experiment.until, teacher_only, experiment.max_dollars, ray_address)
    finally:
        _prepared.reset(token)
