"""The search flow. The search that it carries out is in `caltrop_core.discovery.funnel`."""

import os
from functools import partial
from pathlib import Path

from caltrop_core.discovery.funnel import Funnel
from caltrop_core.discovery.search import LoadedSearch
from caltrop_core.store import Store
from caltrop_flows import artifacts
from caltrop_flows.deployed import Ending, deployed
from caltrop_flows.ray_session import cluster_address, ray_session
from caltrop_flows.search import prepared
from caltrop_flows.study import carry_out


@deployed("discover", run_name=lambda form: Path(form.search).stem)
def discover_flow(
    ending: Ending, search: str = "search.yaml", store: str | None = None, ray_address: str | None = None
) -> None:
    """Searches for caltrops, or resumes a search.

    Args:
        search: The search's YAML file, on the machine that runs it. It holds the budget.
        store: The store's folder. By default CALTROP_STORE, or .caltrop.
        ray_address: A Ray cluster, as ray://HOST:PORT. By default CALTROP_RAY_ADDRESS, or this machine alone.
    """
    funnel, watcher = prepared() or (Funnel(LoadedSearch(search), Store(store)), None)
    ending.subject = funnel.search.name
    ending.conclusion = partial(artifacts.of_search, funnel.store, funnel.search.name)
    # A store cannot be moved while the search holds it.
    if not funnel.store.is_shared and (place := os.environ.get("CALTROP_SHARED")):
        funnel.store.share(place)
    # One Ray for all the stages.
    with ray_session(cluster_address(ray_address)):
        funnel.run(partial(carry_out, ray_address=ray_address, watcher=watcher))
