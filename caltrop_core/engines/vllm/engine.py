"""The `vllm` engine."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from caltrop_core.engines import warm
from caltrop_core.engines.chat import Reply, Request, Sampling
from caltrop_core.engines.engine import Ability, Worker
from caltrop_core.engines.local.engine import LocalEngine
from caltrop_core.engines.vllm.process import vllm_python

if TYPE_CHECKING:
    from caltrop_core.engines.vllm.model import VllmModel


class VllmEngine(LocalEngine):
    """It scores texts as `local` does."""

    abilities = frozenset(Ability) - {Ability.LOGITS}
    precisions = ("float32", "bfloat16")
    stays_loaded = False

    def generate(
        self, requests: Sequence[Request], sampling: Sampling, keep: Callable[[Reply], None], worker: Worker
    ) -> None:
        with self._served(worker) as served:
            served.generate(requests, sampling, keep, self.model.reasoning_tokens)

    def weigh(self, requests: Sequence[Request], keep: Callable[[Reply], None], worker: Worker) -> None:
        with self._served(worker) as served:
            served.weigh(requests, keep)

    @contextmanager
    def _served(self, worker: Worker) -> Iterator["VllmModel"]:
        assert self.checkpoint
        with worker.files.fetched_adapter(self.adapter) as folder:
            lora = json.loads((folder / "adapter_config.json").read_bytes()) if folder else {}
            rank = max([lora.get("r", 0), *lora.get("rank_pattern", {}).values()])
            gpus = worker.gpus or self.model.gpus or 1
            served = warm.vllm_model(self.checkpoint, self.precision, gpus=gpus, rank=rank)
            with served.adapted(folder, content_id=str(self.adapter)) if folder else nullcontext():
                yield served

    @classmethod
    def check_machine(cls) -> None:
        vllm_python()
