"""Makes sure that the cluster can run a study, and gives the executor for it."""

from collections.abc import Iterator
from contextlib import contextmanager

from prefect_ray import RayTaskRunner

from caltrop_core.experiment.experiment import Experiment
from caltrop_core.extras import require_extra
from caltrop_core.identity import identify
from caltrop_core.study.settings import Student
from caltrop_tasks.cluster import Cluster
from caltrop_tasks.executor import RayExecutor


@contextmanager
def ray_executor(experiment: Experiment, *, is_remote: bool) -> Iterator[RayExecutor]:
    cluster, store = Cluster(), experiment.store
    models = [model for model in experiment.unfinished_models if model.has_weights]
    if is_remote:
        engines = sorted({model.engine for model in experiment.unfinished_models})
        cluster.check(store.files, engines=engines, needs_sandbox=experiment.runs_code)
    else:
        experiment.check_this_machine()
    batch_size = max(point.settings.training.batch_size for point in experiment.study.points)
    for model in models:
        checkpoint = experiment.checkpoints[model.model]
        cluster.provide(model, checkpoint)
        if (
            isinstance(model, Student)
            and cluster.provide(model, checkpoint, training_batch=batch_size).workers > 1
        ):
            require_extra("cluster", needed_for="Training on several GPUs")
    if is_remote:
        # A precision is checked on the machines that will use it.
        experiment.cache.hardware = identify(["cluster", cluster.card_sizes])
        experiment.scheduler.start_over()
    with RayTaskRunner() as runner:
        executor = RayExecutor(runner, cluster, store.files, max_dollars=experiment.max_dollars)
        try:
            yield executor
        finally:
            executor.cancel()
