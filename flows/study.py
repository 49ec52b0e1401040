"""The study flow. The experiment that it carries out is in `caltrop_core.experiment.paper`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from prefect import flow
from pydantic import PositiveFloat

from caltrop_core.experiment.experiment import Experiment
from caltrop_core.scheduler.executor import Executor, Watcher
from caltrop_core.scheduler.unit import Stage
from caltrop_core.store import Store
from caltrop_core.study.study import LoadedStudy
from caltrop_flows import artifacts
from caltrop_flows.ray_session import cluster_address, ray_session
from caltrop_flows.run import prepared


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
    experiment, watcher = prepared() or (
        Experiment(
            LoadedStudy(study, teacher_only=teacher_only), Store(store), until=until, max_dollars=max_dollars
        ),
        None,
    )
    carry_out(experiment, ray_address, watcher)
    experiment.scheduler.raise_failures()


def carry_out(experiment: Experiment, ray_address: str | None, watcher: Watcher | None = None) -> None:
    """Takes every arm as far as it goes on Ray, and leaves the results as artifacts. Call inside a flow."""
    address, store = cluster_address(ray_address), experiment.store

    @contextmanager
    def on_ray(experiment: Experiment) -> Iterator[Executor]:
        with ray_session(address):
            # Ray reads its settings when it is imported.
            from caltrop_tasks.launch import ray_executor

            with ray_executor(experiment, is_remote=bool(address)) as executor:
                yield executor

    if not store.is_shared and (place := os.environ.get("CALTROP_SHARED")):
        store.share(place)
    experiment.carry_out(on_ray, watcher)
    artifacts.of_study(store, experiment.study.name)
