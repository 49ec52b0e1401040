"""Makes sure that the cluster can run a study, and gives the executor for it."""

from collections.abc import Iterator
from contextlib import contextmanager

from prefect_ray import RayTaskRunner

from caltrop_core.experiment.experiment import Experiment
from caltrop_core.extras import require_extra
from caltrop_core.identity import identify
from caltrop_core.study.settings import Student
from caltrop_tasks.cluster import Cluster
from caltrop_tasks.dispatcher import RayExecutor
from caltrop_tasks.needs import model_needs


@contextmanager
def ray_executor(experiment: Experiment, *, is_remote: bool) -> Iterator[RayExecutor]:
    cluster, store = Cluster(), experiment.store
    models = [model for model in experiment.unfinished_models if model.has_weights]
    if is_remote:
        needs_vllm = any(model.engine == "vllm" for model in models)
        cluster.check(store.files, needs_vllm=needs_vllm, needs_sandbox=experiment.runs_code)
        # A precision is checked on the machines that will use it.
        experiment.cache.hardware = identify(
            ["cluster", sorted({m.gpu_bytes or 0 for m in cluster.machines()})]
        )
        experiment.scheduler.start_over()
    else:
        cluster.look_around()
        experiment.check_this_machine()
    machines, batch_size = cluster.machines(), experiment.study.settings.training.batch_size
    for model in models:
        checkpoint = experiment.checkpoints[model.model]
        model_needs(model, checkpoint, machines)
        if (
            isinstance(model, Student)
            and model_needs(model, checkpoint, machines, training_batch=batch_size).workers > 1
        ):
            require_extra("cluster", needed_for="Training on several GPUs")
    with RayTaskRunner() as runner:
        executor = RayExecutor(runner, cluster, store.files, max_dollars=experiment.max_dollars)
        try:
            yield executor
        finally:
            executor.cancel()
