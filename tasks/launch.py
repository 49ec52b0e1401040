"""Makes sure that the cluster can run a study, and gives the dispatcher for it."""

from collections.abc import Iterator
from contextlib import contextmanager

from prefect_ray import RayTaskRunner

from caltrop_core.extras import require_extra
from caltrop_core.planning.planner import Planner
from caltrop_core.planning.preflight import check_this_machine
from caltrop_core.study.settings import Student
from caltrop_core.work.unit import Stage
from caltrop_tasks.cluster import Cluster
from caltrop_tasks.dispatcher import Dispatcher
from caltrop_tasks.needs import model_needs


@contextmanager
def dispatcher_for(
    planner: Planner, *, until: Stage, is_remote: bool, max_dollars: float | None
) -> Iterator[Dispatcher]:
    cluster, store = Cluster(), planner.store
    models = [model for model in planner.unfinished_models if model.has_weights]
    if is_remote:
        needs_vllm = any(model.engine == "vllm" for model in models)
        cluster.check(store.files, needs_vllm=needs_vllm, needs_sandbox=planner.runs_code(until))
    else:
        cluster.look_around()
        check_this_machine(planner, until=until)
    machines, batch_size = cluster.machines(), planner.study.settings.training.batch_size
    for model in models:
        checkpoint = planner.checkpoints[model.model]
        model_needs(model, checkpoint, machines)
        if (
            isinstance(model, Student)
            and model_needs(model, checkpoint, machines, training_batch=batch_size).workers > 1
        ):
            require_extra("cluster", needed_for="Training on several GPUs")
    with RayTaskRunner() as runner:
        dispatcher = Dispatcher(runner, cluster, store.files, max_dollars=max_dollars)
        try:
            yield dispatcher
        finally:
            dispatcher.cancel()
            store.commit_inbox()
