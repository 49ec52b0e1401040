"""Trains one student."""

import math
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from caltrop_core.engines import warm
from caltrop_core.engines.engine import Worker
from caltrop_core.errors import CaltropError
from caltrop_core.identity import identify
from caltrop_core.models.checkpoint import Checkpoint, Precision
from caltrop_core.store.tables import Tables
from caltrop_core.training.config import Training
from caltrop_core.work.unit import Node


@dataclass(frozen=True, kw_only=True)
class Distill(Node):
    """Given an `adapter`, it goes on training that one."""

    counts = "steps"

    checkpoint: Checkpoint
    precision: Precision
    # Prompt, answer, and whether the answer came to its end.
    rows: list[tuple[str, str, bool]]
    settings: Training
    seed: int

    @property
    def size(self) -> int:
        return self.settings.epochs * math.ceil(len(self.rows) / self.settings.batch_size)

    def perform(self, worker: Worker) -> None:
        super().perform(worker)
        if worker.is_first:
            worker.files.delete("snapshots", self.id)

    def compute(self, worker: Worker) -> Tables:
        from caltrop_core.models.renderer import Renderer
        from caltrop_core.training.examples import example
        from caltrop_core.training.snapshots import Shelf
        from caltrop_core.training.trainer import train

        renderer = Renderer.of(self.checkpoint)
        limit = min(self.settings.max_length, self.checkpoint.context_length or self.settings.max_length)
        tokenised = {
            prompt: example(renderer, prompt, text, ended=ended) for prompt, text, ended in self.rows
        }
        examples = [e for e in tokenised.values() if len(e["input_ids"]) <= limit]
        too_long = [identify(prompt) for prompt, e in tokenised.items() if len(e["input_ids"]) > limit]
        if not examples:
            raise CaltropError(
                f"Nothing to train on: {len(too_long)} of {len(self.rows)} rows are longer than {limit} "
                "tokens. Raise `training.max_length`, or use a student with a longer context."
            )
        losses: list[float] = []
        files = worker.files

        def on_loss(loss: float) -> None:
            if not math.isfinite(loss):
                raise CaltropError(
                    f"The loss is {loss} at step {len(losses) + 1}. Lower `training.learning_rate`."
                )
            losses.append(loss)
            if worker.is_first:
                files.note_progress(self.id, len(losses))

        warm.unload(sparing=self.checkpoint)
        with tempfile.TemporaryDirectory() as folder, files.fetched_adapter(self.adapter) as start:
            out = Path(folder)
            train(
                self.checkpoint,
                self.precision,
                renderer,
                examples,
                self.settings,
                seed=self.seed,
                out=out,
                on_loss=on_loss,
                start_from=start,
                shelf=Shelf(partial(files.save_snapshot, self.id), partial(files.snapshot, self.id)),
            )
            if not worker.is_first:
                return {}
            adapter = files.save_adapter(out)
        tokens = self.settings.epochs * sum(len(e["input_ids"]) for e in examples)
        return {
            "trainings": [
                {"adapter": adapter, "examples": len(examples), "too_long": too_long, "tokens": tokens}
            ],
            "losses": [{"step": step, "loss": loss} for step, loss in enumerate(losses, 1)],
        }
