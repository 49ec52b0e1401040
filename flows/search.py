"""Runs a search, and starts Prefect and Ray only if there is work for them."""

from contextvars import ContextVar

from caltrop_core.discovery.funnel import Funnel
from caltrop_core.discovery.search import LoadedSearch
from caltrop_core.discovery.settings import SearchSource
from caltrop_core.experiment.experiment import Experiment
from caltrop_core.scheduler.executor import Watcher
from caltrop_core.store import Store
from caltrop_flows.ray_session import cluster_address
from caltrop_flows.run import Run, check_executor, orchestrated
from caltrop_flows.termination import interrupted_by_sigterm

_prepared: ContextVar[tuple[Funnel, Watcher | None] | None] = ContextVar("prepared_search", default=None)


def prepared() -> tuple[Funnel, Watcher | None] | None:
    return _prepared.get()


class _HasWork(BaseException):
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment


def _stop_at_work(experiment: Experiment) -> None:
    raise _HasWork(experiment)


def run_search(
    source: SearchSource,
    *,
    store: Store | None = None,
    executor: str = "ray",
    ray_address: str | None = None,
    watcher: Watcher | None = None,
) -> Run:
    check_executor(executor, ray_address)
    funnel = Funnel(search := LoadedSearch(source), store or Store())
    if executor == "inline":
        with interrupted_by_sigterm():
            return Run(search.name, funnel.run(lambda experiment: experiment.carry_out(watcher=watcher)))
    try:
        return Run(search.name, funnel.run(_stop_at_work))
    except _HasWork as first:
        if not cluster_address(ray_address):
            first.experiment.check_this_machine()
    token = _prepared.set((funnel, watcher))
    try:
        with orchestrated(ray_address):
            from caltrop_flows.discover import discover_flow

            discover_flow(str(search.path or f"{search.name}.yaml"), str(funnel.store.folder), ray_address)
    finally:
        _prepared.reset(token)
    return Run(search.name, True)
