"""What all units of work have in common."""

import time
from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import ClassVar

from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Engine, Worker
from caltrop_core.models.checkpoint import Checkpoint
from caltrop_core.store.tables import Tables


class Stage(StrEnum):
    SCRAPE = "scrape"
    ATTACK = "attack"
    CHECK = "check"
    DISTILL = "distill"
    PROBE = "probe"
    SCORE = "score"

    def is_within(self, last: "Stage") -> bool:
        # An attacker's trial student is checked within the attack stage.
        return list(Stage).index(self) <= list(Stage).index(last) or (self, last) == ("check", "attack")


# Data is gathered and checked before any training. After that, finishing an arm comes before starting one.
_URGENCY = [Stage.SCRAPE, Stage.ATTACK, Stage.CHECK, Stage.SCORE, Stage.PROBE, Stage.DISTILL]


@dataclass(frozen=True, kw_only=True)
class Unit(ABC):
    """Plain data, so that it can travel to any worker."""

    # What `size` counts.
    counts: ClassVar[str] = "rows"

    id: str
    stage: Stage
    label: str
    # The model that it runs or trains.
    engine: Engine | None = None

    @abstractmethod
    def perform(self, worker: Worker) -> None: ...

    @property
    def size(self) -> int:
        return 1

    @property
    def model(self) -> Model | None:
        return self.engine.model if self.engine else None

    @property
    def checkpoint(self) -> Checkpoint | None:
        return self.engine.checkpoint if self.engine else None

    @property
    def loads(self) -> set[str]:
        """The revision and the adapter that it needs on its machine."""
        return (
            {self.checkpoint.revision, self.engine.adapter or ""}
            if self.engine and self.checkpoint
            else set()
        )

    @property
    def api(self) -> Model | None:
        """Its model, if that runs elsewhere."""
        return None if self.checkpoint else self.model

    @property
    def endpoint(self) -> Hashable:
        """Units with one endpoint share its rate limits."""
        return self.engine and self.engine.endpoint

    def clashes_with(self, running: "Unit") -> bool:
        """One unit at a time calls an endpoint, so that `concurrency` holds for the whole run."""
        is_called = self.api is not None and not self.api.batch
        return self.id == running.id or (is_called and self.endpoint == running.endpoint)

    def priority(self, *, after: "Unit | None") -> tuple[bool, bool, int]:
        """The least goes first: what loads no model, then what needs the model that is loaded."""
        is_loaded = after is not None and self.checkpoint == after.checkpoint
        return self.checkpoint is not None, not is_loaded, _URGENCY.index(self.stage)


@dataclass(frozen=True, kw_only=True)
class Node(Unit):
    """A unit whose rows are stored all at once, or not at all."""

    @abstractmethod
    def compute(self, worker: Worker) -> Tables: ...

    def perform(self, worker: Worker) -> None:
        start = time.perf_counter()
        tables = {
            name: [{"node_id": self.id} | row for row in rows] for name, rows in self.compute(worker).items()
        }
        now = datetime.now(UTC).replace(tzinfo=None)
        finished = {"id": self.id, "seconds": time.perf_counter() - start, "finished_at": now}
        if worker.is_first:
            worker.files.post(tables | {"finished": [finished]})
