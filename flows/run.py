"""Runs a study, and starts Prefect and Ray only if there is work for them."""

import logging
import math
import os
from dataclasses import dataclass

from caltrop_core.errors import InputError
from caltrop_core.extras import require_extra
from caltrop_core.planning.planner import Planner
from caltrop_core.planning.preflight import check_this_machine, preflight
from caltrop_core.settings import unknown
from caltrop_core.store import Store
from caltrop_core.study.study import Study
from caltrop_core.work.unit import Stage
from caltrop_flows.prefect_session import await_prefect, prefect_session
from caltrop_flows.progress import Watcher, watching
from caltrop_flows.ray_session import cluster_address, ray_session


@dataclass(frozen=True)
class Run:
    study: str
    # False if the store already held all of it.
    changed: bool


def run_study(
    path: str | os.PathLike[str],
    *,
    store: Store | None = None,
    until: str = "score",
    teacher_only: bool = False,
    max_dollars: float | None = None,
    ray_address: str | None = None,
    watcher: Watcher | None = None,
) -> Run:
    """Runs or resumes. If an arm fails, raises `CaltropError` once the others are done.

    `teacher_only` leaves the students out, and names the study NAME-preflight.
    """
    if until not in list(Stage):
        raise InputError(unknown("stage", until, list(Stage)))
    if max_dollars is not None and not 0 < max_dollars < math.inf:
        raise InputError("`max_dollars` must be a number above 0.")
    planner, last = Planner(Study(path, teacher_only=teacher_only), store or Store()), Stage(until)
    if not planner.pending(until=last) or planner.halt:
        changed = planner.save()
        planner.raise_failures()
        return Run(planner.study.name, changed)

    require_extra("study", needed_for="Running a study")
    preflight(planner, max_dollars=max_dollars)
    if not cluster_address(ray_address):
        check_this_machine(planner, until=last)
    planner.save()
    name, file, folder = planner.study.name, str(planner.study.path), str(planner.store.folder)
    # The flow plans for itself.
    del planner
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    # That silences the root logger too, through which the store says what it is waiting for.
    logging.getLogger("caltrop").addHandler(logging.lastResort or logging.StreamHandler())
    token = watching.set(watcher)
    try:
        # Ray starts while the server does.
        with prefect_session(), ray_session(cluster_address(ray_address)):
            from caltrop_flows.study import study_flow

            await_prefect()
            study_flow(file, folder, last, teacher_only, max_dollars, ray_address)
    finally:
        watching.reset(token)
    return Run(name, changed=True)
