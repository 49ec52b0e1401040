"""The scheduled re-run: a study, with the student families that a file lists today."""

from typing import Any

from prefect import flow, get_run_logger
from prefect.client.schemas.objects import State
from prefect.states import Completed
from pydantic import PositiveFloat

from caltrop_core.experiment.experiment import Experiment
from caltrop_core.store import Store
from caltrop_core.store.flags import flags_since, verdicts_of
from caltrop_core.study.study import LoadedStudy
from caltrop_flows import artifacts
from caltrop_flows.study import carry_out


@flow(name="families", flow_run_name=artifacts.named_after("study"), persist_result=False)
def families_flow(
    study: str,
    families: str,
    store: str | None = None,
    max_dollars: PositiveFloat | None = None,
    ray_address: str | None = None,
) -> State[Any]:
    """Trains the families that are new. A changed verdict, a failed habit or a broken student flags the run.

    Args:
        study: The study's YAML file.
        families: A YAML file with a list of `students`, which join the study's own.
        store: The store's folder.
        max_dollars: A cap on this run's spending, in place of the study's own.
        ray_address: A Ray cluster to run on.
    """
    grown, opened = LoadedStudy(study, families=families), Store(store)
    before = verdicts_of(opened, grown.name)
    carry_out(experiment := Experiment(grown, opened, max_dollars=max_dollars), ray_address)
    flags = flags_since(before, opened, grown.name)
    artifacts.table(grown.name, "flags", flags)
    for flag in flags:
        get_run_logger().warning("%(flag)s: %(habit)s on %(model)s. %(reason)s", flag)
    experiment.scheduler.raise_failures()
    return Completed(name="Flagged", message=f"Flags: {len(flags)}.") if flags else Completed()
