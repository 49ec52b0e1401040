"""Serves the three deployments from one machine."""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from caltrop_core.errors import InputError
from caltrop_core.extras import require_extra
from caltrop_core.store import Store
from caltrop_core.study.study import LoadedStudy
from caltrop_flows.prefect_session import await_prefect, prefect_session
from caltrop_flows.ray_session import cluster_address
from caltrop_flows.scratch import children_end_with_us

DAILY = "0 3 * * *"


def deployments(
    store: Store, *, study: str | None, families: str | None, cron: str, ray_address: str | None
) -> list[Any]:
    from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
    from prefect.types.entrypoint import EntrypointType

    from caltrop_flows.audit import audit_flow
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
        runner = Runner(name="caltrop", limit=None if address else 1, pause_on_shutdown=True)
        for deployment in served:
            runner.add_deployment(deployment)
        on_ready(url.removesuffix("/").removesuffix("/api"))
        asyncio.run(runner.start())
