"""The study flow: submit what is ready, commit what has finished, ask again.

What is ready is found by `caltrop_core.planning.walk`, which reads like the experiment.
"""

from prefect import flow
from prefect_ray import RayTaskRunner

from caltrop_core.planning.planner import Planner
from caltrop_core.store import Store
from caltrop_core.study.study import Study
from caltrop_core.work.unit import Stage
from caltrop_flows.progress import current_watcher
from caltrop_tasks.dispatcher import Dispatcher

POLL_SECONDS = 1.0


@flow(name="study", task_runner=RayTaskRunner(), persist_result=False)
def study_flow(study: str, store: str, until: Stage = Stage.SCORE, teacher_only: bool = False) -> None:
    planner, watcher = Planner(Study(study, teacher_only=teacher_only), Store(store)), current_watcher()
    dispatcher = Dispatcher(planner.store)
    try:
        while True:
            ready = planner.pending(until=until)
            for unit in dispatcher.submit([] if planner.halt else ready):
                watcher.started(unit)
            planner.save()
            if not dispatcher.running:
                break
            while not (ended := dispatcher.collect(timeout=POLL_SECONDS)):
                for running in dispatcher.running.values():
                    watcher.advanced(running.unit, planner.store.files.progress(running.unit.id))
            planner.store.commit_inbox()
            for unit, error in ended:
                planner.ended(unit, error)
                watcher.ended(unit, failed=error is not None)
    finally:
        dispatcher.cancel()
        planner.store.commit_inbox()
    planner.raise_failures()
