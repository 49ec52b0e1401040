"""Serves the deployments from one machine."""

import asyncio
import contextvars
import logging
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from caltrop_core.errors import InputError
from caltrop_core.extras import require_extra
from caltrop_core.store import Store
from caltrop_core.study.study import LoadedStudy
from caltrop_flows.prefect_session import Server, await_prefect, prefect_session
from caltrop_flows.ray_session import cluster_address
from caltrop_flows.scratch import children_end_with_us

DAILY = "0 3 * * *"
_POLL_SECONDS = 2


def deployments(
    store: Store, *, study: str | None, families: str | None, cron: str, ray_address: str | None
) -> list[Any]:
    from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
    from prefect.types.entrypoint import EntrypointType

    from caltrop_flows.audit import audit_flow
    from caltrop_flows.discover import discover_flow
    from caltrop_flows.families import families_flow
    from caltrop_flows.study import study_flow

    def given(**values: str | None) -> dict[str, Any]:
        parameters = {name: value for name, value in values.items() if value} | {"store": str(store.folder)}
        return {"parameters": parameters, "entrypoint_type": EntrypointType.MODULE_PATH}

    # A re-run that is due while the last one trains has nothing to add.
    one_at_a_time = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)
    return [
        study_flow.to_deployment("run-a-study", **given(study=study, ray_address=ray_address)),
        audit_flow.to_deployment("audit-a-suspect", **given()),
        discover_flow.to_deployment("discover-caltrops", **given(ray_address=ray_address)),
        families_flow.to_deployment(
            "rerun-on-new-families",
            cron=cron if families else None,
            concurrency_limit=one_at_a_time,
            **given(study=study, families=families, ray_address=ray_address),
        ),
    ]


def serve(
    *,
    store: Store | None = None,
    port: int = 4200,
    study: str | os.PathLike[str] | None = None,
    families: str | os.PathLike[str] | None = None,
    cron: str = DAILY,
    ray_address: str | None = None,
    on_ready: Callable[[str], None] = lambda url: None,
) -> None:
    """Runs until it is interrupted. With a `study` and `families`, the re-run is scheduled by `cron`."""
    require_extra("study", needed_for="Serving deployments")
    store, address = store or Store(), cluster_address(ray_address)
    study, families = (str(Path(path).absolute()) if path else None for path in (study, families))
    if study:
        LoadedStudy(study, families=families)
    elif families:
        raise InputError("The families join a study. Name it with --study.")
    from prefect.runner import Runner

    try:
        served = deployments(store, study=study, families=families, cron=cron, ray_address=address)
    except ValueError:
        raise InputError(f"'{cron}' is no cron schedule. Write one like '{DAILY}'.") from None
    store.make_folder()
    with prefect_session(home=store.folder / "prefect", port=port), children_end_with_us():
        url = await_prefect()
        # Without a cluster, a run takes the whole machine.
        runner = Runner(name="caltrop", limit=None if address else 1, query_seconds=_POLL_SECONDS)
        ids = [runner.add_deployment(deployment) for deployment in served]
        if Server.current() == Server.LASTING:
            _cancel_abandoned(ids)
        on_ready(url.removesuffix("/").removesuffix("/api"))
        _until_interrupted(runner)


def _cancel_abandoned(deployment_ids: list[Any]) -> None:
    """Our server forgets its leases when it stops, so it would never free the slots of a killed `serve`."""
    from prefect import get_client
    from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate
    from prefect.client.schemas.filters import FlowRunFilter

    from caltrop_flows.deployed import mark_cancelled

    under_way = {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}
    ours = FlowRunFilter.model_validate({"deployment_id": {"any_": deployment_ids}, "state": under_way})
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(flow_run_filter=ours):
            mark_cancelled(run.id, client.read_flow(run.flow_id).name)
        for deployment_id in deployment_ids:
            if limit := client.read_deployment(deployment_id).global_concurrency_limit:
                client.update_global_concurrency_limit(
                    limit.name, GlobalConcurrencyLimitUpdate(active_slots=0)
                )


def _until_interrupted(runner: Any) -> None:
    """An interrupt cancels the runs, and waits for them. A second one does not wait."""
    ended: Future[None] = Future()

    def run() -> None:
        # The runs' processes inherit this. Only the runner stops them, and not while they are still starting.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
        try:
            ended.set_result(asyncio.run(runner.start()))
        except BaseException as error:
            ended.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    try:
        while not wait([ended], _POLL_SECONDS).done:
            pass
        ended.result()
    except KeyboardInterrupt:
        if runner.started:
            logging.getLogger("caltrop").warning("Cancelling any run under way. A second Ctrl-C kills it.")
            runner.execute_in_background(runner.astop)
            # A run that was only just being started is missed the first time.
            while not wait([ended], _POLL_SECONDS).done:
                runner.execute_in_background(runner.cancel_all)
        raise
