"""Straight-line code that goes as far as the store's results reach, and is run again when there are more."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from caltrop_core.errors import AwaitingAnswersError, CaltropError
from caltrop_core.scheduler.cache import Cache
from caltrop_core.scheduler.unit import Node, Stage, Unit
from caltrop_core.store.tables import Rows


class Waiting(BaseException):
    """The job cannot go on until its units are done. It is no `Exception`, which plug-ins would catch."""


@dataclass(frozen=True)
class Step:
    """Ties a job to a node: a result that is named by the hash of all that can change it."""

    stage: Stage
    # The table that holds the node.
    kind: str
    node_id: str
    probe: str | None = None
    label: str | None = None
    opening_only: bool = False


@dataclass(kw_only=True)
class Job:
    name: str
    cache: Cache
    # The share of a batch's requests that may fail.
    max_failed: float
    steps: list[Step] = field(default_factory=list)
    # Each unit that it waits for, by id, with the step that it belongs to.
    waiting: dict[str, tuple[Unit, Step]] = field(default_factory=dict)
    # The revisions and adapters that its units have asked to load.
    loads: set[str] = field(default_factory=set)
    error: CaltropError | None = None

    @property
    def units(self) -> list[Unit]:
        return [unit for unit, _ in self.waiting.values()]

    @property
    def status(self) -> str:
        if self.error and not isinstance(self.error, AwaitingAnswersError):
            return "failed"
        return "pending" if self.waiting or self.error else "done"

    def note(self, step: Step) -> Step:
        self.steps.append(step)
        return step

    def wait_for(self, units: Iterable[Unit], step: Step) -> Waiting:
        self.waiting.update((unit.id, (unit, step)) for unit in units)
        return Waiting()

    def need(
        self, make: Callable[..., Node], spec: dict[str, Any], stage: Stage, kind: str, **about: Any
    ) -> str:
        """The id of the finished node with this spec. `make` gives the unit that computes it."""
        step = self.note(Step(stage, kind, self.cache.name({"kind": kind} | spec), **about))
        if not self.cache.is_finished(step.node_id):
            title = ", ".join(filter(None, [self.name, kind, step.probe]))
            raise self.wait_for([make(id=step.node_id, stage=stage, label=title)], step)
        return step.node_id

    def record(
        self, rows: Callable[[], Rows], spec: dict[str, Any], stage: Stage, kind: str, **about: Any
    ) -> None:
        """For a node that is computed on the spot, such as one that needs a key."""
        node_id = self.note(Step(stage, kind, self.cache.name({"kind": kind} | spec), **about)).node_id
        if not self.cache.is_finished(node_id):
            self.cache.add(kind, [{"node_id": node_id} | row for row in rows()])
            now = datetime.now(UTC).replace(tzinfo=None)
            self.cache.add("finished", [{"id": node_id, "seconds": 0.0, "finished_at": now}])


def side_by_side(branches: Iterable[Callable[[], Any]]) -> list[Any]:
    """Takes every branch as far as it goes, and waits for all that any of them needs."""
    results, waiting = [], None
    for branch in branches:
        try:
            results.append(branch())
        except Waiting as caught:
            waiting = caught
    if waiting:
        raise waiting
    return results
