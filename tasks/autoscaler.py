"""Asks Ray's autoscaler for nodes.

It publishes no list of its node types, so only a request shows whether it can provide something.
We ask with placement groups, which end with the run. A `request_resources` would hold its nodes after a kill.
"""

import time
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import ray
from ray.util.placement_group import placement_group, remove_placement_group
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy, PlacementGroupSchedulingStrategy

from caltrop_core.errors import CaltropError
from caltrop_tasks.needs import Needs

WAIT_MINUTES = 30
_REPORT_SECONDS = 300


def near_the_flow() -> NodeAffinitySchedulingStrategy:
    return NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=True)


@dataclass(frozen=True)
class Report:
    # Counts the autoscaler's rounds, and is 0 without one.
    round: int
    # Without a provider behind it, the autoscaler only watches.
    has_provider: bool
    # The ids of the placement groups for which it can add no nodes.
    unmet: set[str]


def report() -> Report:
    # A task, since a `ray://` client cannot reach the control service. It needs no Caltrop on its node.
    def read() -> tuple[int, bool, set[str]]:
        from ray.core.generated.autoscaler_pb2 import GetClusterStatusReply  # type: ignore[attr-defined]
        from ray.experimental.internal_kv import internal_kv_get_gcs_client

        # Ray's own parser of this reply leaves out what is infeasible.
        reply = GetClusterStatusReply.FromString(internal_kv_get_gcs_client().get_cluster_status())  # type: ignore[no-untyped-call]
        state, nodes = reply.autoscaling_state, reply.cluster_resource_state.node_states
        unmet = {gang.details.partition(":")[0] for gang in state.infeasible_gang_resource_requests}
        return state.last_seen_cluster_resource_state_version, any(node.instance_id for node in nodes), unmet

    task: Any = ray.remote(read)
    asked = task.options(num_cpus=0, scheduling_strategy=near_the_flow()).remote()
    try:
        return Report(*ray.get(asked, timeout=_REPORT_SECONDS))
    except ray.exceptions.RayError as error:
        raise CaltropError(f"The Ray cluster did not report its state: {error}") from None


def is_there() -> bool:
    latest = report()
    return latest.has_provider and latest.round > 0


class Reservation:
    """Room for one task, on the nodes that are there or on new ones."""

    def __init__(self, needs: Needs) -> None:
        self.needs, self._since, self._unmet_in = needs, time.monotonic(), set[int]()
        self._group = placement_group([{"CPU": needs.cpus, "GPU": needs.gpus}] * needs.workers)
        self.granted: Future[Any] = self._group.ready().future()

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() - self._since > WAIT_MINUTES * 60

    @property
    def placement(self) -> PlacementGroupSchedulingStrategy:
        return PlacementGroupSchedulingStrategy(self._group)

    def is_declined(self, latest: Report) -> bool:
        """In two rounds running, since a pool counts as full while one of its nodes shuts down."""
        self._unmet_in = self._unmet_in | {latest.round} if self._group.id.hex() in latest.unmet else set()
        return len(self._unmet_in) > 1

    def release(self) -> None:
        remove_placement_group(self._group)
