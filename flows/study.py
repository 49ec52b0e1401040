"""The study flow: submit what is ready, commit what has finished, ask again.

What is ready is found by `caltrop_core.planning.walk`, which reads like the experiment.
"""

import os
import time
from typing import TYPE_CHECKING

from prefect import flow
from pydantic import PositiveFloat

from caltrop_core.planning.planner import Planner
from caltrop_core.planning.preflight import preflight
from caltrop_core.store import Store
from caltrop_core.study.study import Study
from caltrop_core.work.unit import Stage
from caltrop_flows import artifacts
from caltrop_flows.progress import current_watcher
from caltrop_flows.ray_session import cluster_address, ray_session

if TYPE_CHECKING:
    from caltrop_tasks.dispatcher import Dispatcher

POLL_SECONDS, COMMIT_SECONDS = 1.0, 10.0


@flow(name="study", flow_run_name=artifacts.named_after("study"), persist_result=False)
def study_flow(
    study: str,
    store: str | None = None,
    until: Stage = Stage.SCORE,
    teacher_only: bool = False,
    max_dollars: PositiveFloat | None = None,
    ray_address: str | None = None,
) -> None:
    """Runs a study, or resumes it.

    Args:
        study: The study's YAML file.
        store: The store's folder.
        until: The last stage to run.
        teacher_only: Leave the students out, as a preflight does.
        max_dollars: A cap on this run's spending, in place of the study's own.
        ray_address: A Ray cluster to run on.
    """
    opened = Study(study, teacher_only=teacher_only)
    carry_out(
        opened, Store(store), until=until, max_dollars=max_dollars, ray_address=ray_address
    ).raise_failures()


def carry_out(
    study: Study,
    store: Store,
    *,
    until: Stage = Stage.SCORE,
    max_dollars: float | None,
    ray_address: str | None,
) -> Planner:
    """Takes every arm as far as it goes, and leaves the results as artifacts. Call inside a flow."""
    address, max_dollars = cluster_address(ray_address), max_dollars or study.settings.max_dollars
    if not store.is_shared and (place := os.environ.get("CALTROP_SHARED")):
        store.share(place)
    with store.turn(study.name):
        planner = Planner(study, store)
        if planner.pending(until=until) and not planner.halt:
            preflight(planner, max_dollars=max_dollars)
            with ray_session(address):
                # Ray reads its settings when it is imported.
                from caltrop_tasks.launch import dispatcher_for

                with dispatcher_for(
                    planner, until=until, is_remote=bool(address), max_dollars=max_dollars
                ) as tasks:
                    _work_through(planner, tasks, until)
        planner.save()
    artifacts.of_study(store, study.name)
    return planner


def _work_through(planner: Planner, dispatcher: "Dispatcher", until: Stage) -> None:
    store, watcher = planner.store, current_watcher()
    while True:
        ready = planner.pending(until=until)
        for unit in dispatcher.submit([] if planner.halt else ready):
            watcher.started(unit)
        planner.save()
        if dispatcher.is_idle:
            return
        committed = time.monotonic()
        while not (ended := dispatcher.collect(timeout=POLL_SECONDS)):
            for unit in dispatcher.running:
                watcher.advanced(unit, store.files.progress(unit.id))
            # So that queries see the replies of a long shard as they come.
            if time.monotonic() - committed > COMMIT_SECONDS:
                store.commit_inbox()
                committed = time.monotonic()
        store.commit_inbox()
        for unit, error in ended:
            planner.ended(unit, error)
            watcher.ended(unit, failed=error is not None)
