"""The `local` engine."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from caltrop_core.engines import warm
from caltrop_core.engines.chat import Reply, Request, Sampling, Surprisals
from caltrop_core.engines.engine import Ability, Engine, Worker

if TYPE_CHECKING:
    from caltrop_core.engines.local.model import LocalModel


class LocalEngine(Engine):
    abilities = frozenset(Ability)
    precisions = ("float32", "bfloat16", "int8", "4bit")

    def generate(
        self, requests: Sequence[Request], sampling: Sampling, keep: Callable[[Reply], None], worker: Worker
    ) -> None:
        with loaded(self, worker) as model:
            model.generate(requests, sampling, keep, [self.processor.build()] if self.processor else [])

    def score(self, texts: Sequence[tuple[str | None, str]], worker: Worker) -> Iterator[Surprisals]:
        return scored_locally(self, texts, worker)


@contextmanager
def loaded(engine: Engine, worker: Worker) -> Iterator["LocalModel"]:
    assert engine.checkpoint
    model = warm.local_model(engine.checkpoint, engine.precision)
    with (
        worker.files.fetched_adapter(engine.adapter) as folder,
        model.adapted(folder) if folder else nullcontext(),
    ):
        yield model


def scored_locally(
    engine: Engine, texts: Sequence[tuple[str | None, str]], worker: Worker
) -> Iterator[Surprisals]:
    from caltrop_core.engines.local.likelihood import surprisals

    with loaded(engine, worker) as local:
        for prompt, text in texts:
            yield Surprisals(
                *surprisals(local.model, local.renderer, prompt, text, local.checkpoint.context_length)
            )
