"""One arm's walk through the study, which goes as far as the store's results reach."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from caltrop_core.errors import CaltropError
from caltrop_core.planning.ledger import Ledger
from caltrop_core.store.tables import Rows
from caltrop_core.study.arms import Arm
from caltrop_core.study.study import Study
from caltrop_core.work.unit import Node, Stage, Unit


class Waiting(Exception):
    """The walk cannot go on until these units are done."""

    def __init__(self, units: list[Unit]) -> None:
        self.units = units


class BadDataError(CaltropError):
    """A data check failed, which stops the whole study."""


@dataclass
class Trail:
    study: Study
    ledger: Ledger
    arm: Arm
    steps: Rows = field(default_factory=list)
    # For each unit asked for, the step that it belongs to.
    step_of: dict[str, dict[str, Any]] = field(default_factory=dict)

    def aside(self, arm: Arm) -> "Trail":
        """For work that this arm needs, but that is listed under another."""
        return Trail(self.study, self.ledger, arm, step_of=self.step_of)

    def note(
        self,
        stage: Stage,
        kind: str,
        node_id: str,
        *,
        probe: str | None = None,
        label: str | None = None,
        opening_only: bool = False,
    ) -> dict[str, Any]:
        step = {
            "study": self.study.name,
            "arm": self.arm.name,
            "position": len(self.steps),
            "stage": stage.value,
        }
        step |= {
            "kind": kind,
            "probe": probe,
            "label": label,
            "node_id": node_id,
            "opening_only": opening_only,
        }
        self.steps.append(step)
        return step

    def wait_for(self, units: list[Unit], step: dict[str, Any]) -> Waiting:
        self.step_of.update((unit.id, step) for unit in units)
        return Waiting(units)

    def need(
        self,
        make: Callable[..., Node],
        spec: dict[str, Any],
        stage: Stage,
        kind: str,
        *,
        probe: str | None = None,
        label: str | None = None,
    ) -> str:
        """The id of the finished node with this spec."""
        node_id = self.ledger.name({"kind": kind} | spec)
        step = self.note(stage, kind, node_id, probe=probe, label=label)
        if not self.ledger.is_finished(node_id):
            title = ", ".join(filter(None, [self.arm.name, kind, probe]))
            raise self.wait_for([make(id=node_id, stage=stage, label=title)], step)
        return node_id


def side_by_side(branches: Iterable[partial[Any]]) -> None:
    """Walks every branch, and waits for all that any of them needs."""
    units: list[Unit] = []
    for branch in branches:
        try:
            branch()
        except Waiting as waiting:
            units += waiting.units
    if units:
        raise Waiting(units)
