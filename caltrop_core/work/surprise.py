"""Scores each token of some texts under a local model: for the attacker, and as a student's held-out loss."""

from contextlib import nullcontext
from dataclasses import dataclass

from caltrop_core.engines.config import Precision
from caltrop_core.identity import identify
from caltrop_core.store.tables import Tables
from caltrop_core.work import warm
from caltrop_core.work.unit import Node, Worker

VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Surprise(Node):
    counts = "texts"

    precision: Precision
    # Each text, after its prompt if it has one.
    exchanges: list[tuple[str | None, str]]

    @property
    def size(self) -> int:
        return len(self.exchanges)

    def compute(self, worker: Worker) -> Tables:
        from caltrop_core.engines.local.likelihood import surprisals

        assert self.checkpoint
        engine, rows = warm.local_engine(self.checkpoint, self.precision), []
        with (
            worker.files.fetched_adapter(self.adapter) as folder,
            engine.adapted(folder) if folder else nullcontext(),
        ):
            for prompt, text in self.exchanges:
                ends, nats = surprisals(
                    engine.model, engine.renderer, prompt, text, self.checkpoint.context_length
                )
                rows.append({"text_id": identify([prompt, text]), "ends": ends, "nats": nats})
                worker.files.note_progress(self.id, len(rows))
        return {"surprisals": rows}
