"""Scores each token of some texts under a local model: for the attacker, and as a student's held-out loss."""

from dataclasses import dataclass

from caltrop_core.engines.engine import Engine, Worker
from caltrop_core.identity import identify
from caltrop_core.store.tables import Tables
from caltrop_core.work.unit import Node

VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Surprise(Node):
    counts = "texts"

    engine: Engine
    # Each text, after its prompt if it has one.
    exchanges: list[tuple[str | None, str]]

    @property
    def size(self) -> int:
        return len(self.exchanges)

    def compute(self, worker: Worker) -> Tables:
        rows = []
        for exchange, scored in zip(self.exchanges, self.engine.score(self.exchanges, worker), strict=True):
            rows.append({"text_id": identify(exchange), "ends": scored.ends, "nats": scored.nats})
            worker.files.note_progress(self.id, len(rows))
        return {"surprisals": rows}
