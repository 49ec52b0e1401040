"""Work that waits for the autoscaler to add a node."""

from concurrent.futures import Future
from typing import Any

from caltrop_core.errors import CaltropError
from caltrop_core.scheduler.unit import Unit
from caltrop_tasks import autoscaler
from caltrop_tasks.autoscaler import Reservation
from caltrop_tasks.cluster import Cluster
from caltrop_tasks.needs import Machine, Needs

# Ray serves these in its own order, so most work stays with the executor.
_MOST_WAITING = 16


class Waitlist:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._waiting: dict[Reservation, list[Unit]] = {}

    @property
    def units(self) -> list[Unit]:
        return [unit for units in self._waiting.values() for unit in units]

    @property
    def futures(self) -> list[Future[Any]]:
        return [reservation.granted for reservation in self._waiting]

    def claims(self, machines: list[Machine]) -> list[Needs]:
        """Those that take the next room that comes free on these machines."""
        return [reservation.needs for reservation in self._waiting if reservation.needs.fits(machines)]

    def add(self, units: list[Unit], needs: Needs, machines: list[Machine]) -> bool:
        """Work without a model is too short to be worth a new node, unless none that is there can take it."""
        is_worth_a_node = units[0].checkpoint is not None or not needs.fits(machines)
        if not (self._cluster.can_grow and is_worth_a_node and len(self._waiting) < _MOST_WAITING):
            return False
        self._waiting[Reservation(needs)] = units
        return True

    def granted(self) -> list[tuple[list[Unit], Reservation]]:
        """Those whose room is there, on nodes that have passed their check."""
        done = [reservation for reservation in self._waiting if reservation.granted.done()]
        if done:
            self._cluster.machines()
        return [(self._waiting.pop(reservation), reservation) for reservation in done]

    def given_up(self, *, is_busy: bool) -> list[tuple[Unit, CaltropError]]:
        """Fails the work that no present node can take, once none will come."""
        if not self._waiting:
            return []
        machines, latest = self._cluster.machines(), autoscaler.report()
        # The autoscaler also declines what has to wait for other work, in a pool that is at its limit.
        is_stuck = all([reservation.is_declined(latest) for reservation in self._waiting]) and not is_busy  # noqa: C419
        failed = []
        for reservation in [each for each in self._waiting if not each.needs.fits(machines)]:
            if is_stuck or reservation.is_overdue:
                reservation.release()
                error = CaltropError(
                    f"No node has room for {reservation.needs}, and the autoscaler added none."
                )
                failed += [(unit, error) for unit in self._waiting.pop(reservation)]
        return failed

    def clear(self) -> None:
        while self._waiting:
            self._waiting.popitem()[0].release()
