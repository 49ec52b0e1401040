"""The study flow. The experiment that it carries out is in `caltrop_core.experiment.paper`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from pydantic import PositiveFloat

from caltrop_core.experiment.experiment import Experiment
from caltrop_core.scheduler.executor import Executor, Watcher
from caltrop_core.scheduler.unit import Stage
from caltrop_core.store import Store
from caltrop_core.study.study import LoadedStudy
from caltrop_flows import artifacts
from caltrop_flows.deployed import Ending, deployed
from caltrop_flows.ray_session import cluster_address, ray_session
from caltrop_flows.run import prepared


@deployed("study", run_name=lambda form: Path(form.study).stem)
def study_flow(
    ending: Ending,
    study: str = "study.yaml",
    store: str | None = None,
    until: Stage = Stage.SCORE,
    teacher_only: bool = False,
    max_dollars: PositiveFloat | None = None,
    ray_address: str | None = None,
) -> None:
    """Runs a study, or resumes it.

    Args:
        study: The study's YAML file, on the machine that runs it.
        store: The store's folder. By default CALTROP_STORE, or .caltrop.
        until: The last stage to run. `score` runs them all.
        teacher_only: Leave the students out, as a preflight does.
        max_dollars: A cap on this run's spending. By default, the study's own.
        ray_address: A Ray cluster, as ray://HOST:PORT. By default CALTROP_RAY_ADDRESS, or this machine alone.
    """
    experiment, watcher = prepared() or (
        Experiment(
            LoadedStudy(study, teacher_only=teacher_only), Store(store), until=until, max_dollars=max_dollars
        ),
        None,
    )
    ending.subject = experiment.study.name
    ending.conclusion = partial(artifacts.of_study, experiment.store, experiment.study.name)
    carry_out(experiment, ray_address, watcher)


def carry_out(experiment: Experiment, ray_address: str | None, watcher: Watcher | None = None) -> None:
    """Takes every arm as far as it goes on Ray, and then raises what failed. Call inside a flow."""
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
    experiment.scheduler.raise_failures()
