"""Trains a student on a dataset."""

import math
import tempfile
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path

from caltrop_core.engines import warm
from caltrop_core.engines.engine import Engine, Worker
from caltrop_core.errors import CaltropError, InputError
from caltrop_core.experiment.check import check_rows
from caltrop_core.experiment.dataset import Dataset, Example
from caltrop_core.experiment.learning import finder_of
from caltrop_core.experiment.run import ArmRun
from caltrop_core.identity import identify
from caltrop_core.marks.habit import Habit
from caltrop_core.scheduler.unit import Node, Stage
from caltrop_core.store.tables import Tables
from caltrop_core.training.config import VERSION, Training


def distil(run: ArmRun, data: Dataset, stage: Stage) -> Engine:
    mark = run.arm.mark
    check_rows(run, data, finder_of(run, mark) if isinstance(mark, Habit) else None)
    return train(run, run.engine(stage), data, run.training, stage)


def train(
    run: ArmRun, start: Engine, data: Dataset, settings: Training, stage: Stage, label: str | None = None
) -> Engine:
    """If `start` has an adapter, that one is trained further."""
    cache, seed = run.cache, run.arm.seed
    assert start.checkpoint
    assert seed is not None
    spec = start.checkpoint.identity | settings.model_dump(
        exclude={"reasoning", "truncated", "checkpoint_seconds"}
    )
    spec |= {"rows": data.examples_id, "precision": start.precision, "seed": seed, "version": VERSION}
    spec |= {"start": start.adapter} if start.adapter else {}
    make = partial(Distil, engine=start, examples=data.examples, settings=settings, seed=seed)
    for attempt in count():
        node_id = run.need(make, spec | {"attempt": attempt}, stage, "trainings", label=label)
        adapter = cache.rows("trainings", node_id)[0]["adapter"]
        # Exports leave weights out. A student that has to answer something new is then trained again.
        is_lost = adapter in run.loads and not cache.store.files.has_adapter(adapter)
        if not is_lost and not cache.is_finished(identify(cache.specs[node_id] | {"attempt": attempt + 1})):
            break
        run.steps.pop()
    return replace(start, adapter=adapter)


@dataclass(frozen=True, kw_only=True)
class Distil(Node):
    counts = "steps"

    engine: Engine = field()
    examples: list[Example]
    settings: Training
    seed: int

    @property
    def size(self) -> int:
        return self.settings.epochs * math.ceil(len(self.examples) / self.settings.batch_size)

    def perform(self, worker: Worker) -> None:
        super().perform(worker)
        if worker.is_first:
            worker.files.delete("snapshots", self.id)

    def compute(self, worker: Worker) -> Tables:
        from caltrop_core.models.renderer import Renderer
        from caltrop_core.training import trainer
        from caltrop_core.training.examples import examples
        from caltrop_core.training.snapshots import Shelf

        checkpoint, files = self.engine.checkpoint, worker.files
        assert checkpoint
        renderer = Renderer.of(checkpoint)
        limit = min(self.settings.max_length, checkpoint.context_length or self.settings.max_length)
        sequences, too_long = [], []
        for example in self.examples:
            try:
                own = examples(renderer, example.conversation, ended=example.ended, limit=limit)
            except InputError as error:
                raise CaltropError(
                    f"{error} To leave that row out, exclude {identify(example.prompt)}."
                ) from None
            if any(len(sequence["input_ids"]) > limit for sequence in own):
                too_long.append(identify(example.prompt))
            else:
                sequences += own
        if not sequences:
            raise CaltropError(
                f"Nothing to train on: {len(too_long)} of {len(self.examples)} rows are longer than {limit} "
                "tokens. Raise `training.max_length`, or use a student with a longer context."
            )
        losses: list[float] = []

        def on_loss(loss: float) -> None:
            if not math.isfinite(loss):
                raise CaltropError(
                    f"The loss is {loss} at step {len(losses) + 1}. Lower `training.learning_rate`."
                )
            losses.append(loss)
            if worker.is_first:
                files.note_progress(self.id, len(losses))

        warm.unload(sparing=checkpoint)
        with tempfile.TemporaryDirectory() as folder, files.fetched_adapter(self.engine.adapter) as start:
            trainer.train(
                checkpoint,
                self.engine.precision,
                renderer,
                sequences,
                self.settings,
                seed=self.seed,
                out=Path(folder),
                on_loss=on_loss,
                start_from=start,
                shelf=Shelf(partial(files.save_snapshot, self.id), partial(files.snapshot, self.id)),
            )
            if not worker.is_first:
                return {}
            adapter = files.save_adapter(Path(folder))
        tokens = self.settings.epochs * sum(len(sequence["input_ids"]) for sequence in sequences)
        trained = len(self.examples) - len(too_long)
        return {
            "trainings": [{"adapter": adapter, "examples": trained, "too_long": too_long, "tokens": tokens}],
            "losses": [{"step": step, "loss": loss} for step, loss in enumerate(losses, 1)],
        }
