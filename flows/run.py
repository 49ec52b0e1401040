"""Runs a study, and starts Prefect and Ray only if there is work for them."""

import os
from dataclasses import dataclass

from caltrop_core.errors import InputError
from caltrop_core.extras import require_extra
from caltrop_core.planning.planner import Planner
from caltrop_core.planning.preflight import preflight
from caltrop_core.settings import unknown
from caltrop_core.store import Store
from caltrop_core.study.study import Study
from caltrop_core.work.unit import Stage
from caltrop_flows.progress import Watcher, watching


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
    watcher: Watcher | None = None,
) -> Run:
    """Runs or resumes. If an arm fails, raises `CaltropError` once the others are done.

    `teacher_only` leaves the students out, and names the study NAME-preflight.
    """
    if until not in list(Stage):
        raise InputError(unknown("stage", until, list(Stage)))
    planner, last = Planner(Study(path, teacher_only=teacher_only), store or Store()), Stage(until)
    if not planner.pending(until=last) or planner.halt:
        changed = planner.save()
        planner.raise_failures()
        return Run(planner.study.name, changed)

    require_extra("study", needed_for="Running a study")
    preflight(planner, until=last)
    planner.save()
    from caltrop_flows.embedded import embedded_services

    token = watching.set(watcher)
    try:
        with embedded_services(planner.store):
            from caltrop_flows.study import study_flow

            study_flow(str(planner.study.path), str(planner.store.folder), last, teacher_only)
    finally:
        watching.reset(token)
    return Run(planner.study.name, changed=True)
