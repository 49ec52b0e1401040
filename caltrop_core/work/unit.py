"""What all units of work have in common."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import ClassVar

from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Worker
from caltrop_core.models.checkpoint import Checkpoint
from caltrop_core.store.tables import Tables


class Stage(StrEnum):
    SCRAPE = "scrape"
    ATTACK = "attack"
    CHECK = "check"
    DISTILL = "distill"
    PROBE = "probe"
    SCORE = "score"

    @property
    def order(self) -> int:
        return list(Stage).index(self)


@dataclass(frozen=True, kw_only=True)
class Unit(ABC):
    # What `size` counts.
    counts: ClassVar[str] = "rows"

    id: str
    stage: Stage
    label: str
    # The model that it runs, and for any but an API's, the weights that it loads.
    model: Model | None = None
    checkpoint: Checkpoint | None = None
    adapter: str | None = None

    @property
    def api(self) -> Model | None:
        return self.model if self.model and not self.model.has_weights else None

    @property
    def size(self) -> int:
        return 1

    @abstractmethod
    def perform(self, worker: Worker) -> None: ...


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
