"""The `local` engine."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, ClassVar

from caltrop_core.engines import warm
from caltrop_core.engines.chat import Reply, Request, Sampling, Surprisals
from caltrop_core.engines.engine import Ability, Engine, Worker
from caltrop_core.models.checkpoint import Precision

if TYPE_CHECKING:
    from caltrop_core.engines.local.model import LocalModel


class LocalEngine(Engine):
    abilities = frozenset(Ability)
    precisions: ClassVar[tuple[Precision, ...]] = ("float32", "bfloat16", "int8", "4bit")

    def generate(
        self, requests: Sequence[Request], sampling: Sampling, keep: Callable[[Reply], None], worker: Worker
    ) -> None:
        processors = [self.processor.build()] if self.processor else []
        with self._loaded(worker) as model:
            model.generate(requests, sampling, keep, processors, self.model.reasoning_tokens)

    def weigh(self, requests: Sequence[Request], keep: Callable[[Reply], None], worker: Worker) -> None:
        with self._loaded(worker) as model:
            model.weigh(requests, keep)

    def score(self, texts: Sequence[tuple[str | None, str]], worker: Worker) -> Iterator[Surprisals]:
        from caltrop_core.engines.local.likelihood import surprisals

        with self._loaded(worker) as local:
            for prompt, text in texts:
                yield Surprisals(
                    *surprisals(local.model, local.renderer, prompt, text, local.checkpoint.context_length)
                )

    def sent(self, sampling: Sampling) -> dict[str, Any]:
        reasons = self.checkpoint and self.checkpoint.reasons
        return super().sent(sampling) | ({"reasoning_tokens": self.model.reasoning_tokens} if reasons else {})

    @contextmanager
    def _loaded(self, worker: Worker) -> Iterator["LocalModel"]:
        assert self.checkpoint
        model = warm.local_model(self.checkpoint, self.precision)
        with (
            worker.files.fetched_adapter(self.adapter) as folder,
            model.adapted(folder) if folder else nullcontext(),
        ):
            yield model
