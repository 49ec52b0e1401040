"""The `vllm` engine."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext

from caltrop_core.engines import warm
from caltrop_core.engines.chat import Reply, Request, Sampling, Surprisals
from caltrop_core.engines.engine import Ability, Engine, Worker
from caltrop_core.engines.local.engine import scored_locally
from caltrop_core.engines.vllm.process import vllm_python


class VllmEngine(Engine):
    abilities = frozenset(Ability) - {Ability.LOGITS}
    precisions = ("float32", "bfloat16")
    stays_loaded = False

    def generate(
        self, requests: Sequence[Request], sampling: Sampling, keep: Callable[[Reply], None], worker: Worker
    ) -> None:
        assert self.checkpoint
        with worker.files.fetched_adapter(self.adapter) as folder:
            rank = json.loads((folder / "adapter_config.json").read_bytes())["r"] if folder else 0
            gpus = worker.gpus or self.model.gpus or 1
            served = warm.vllm_model(self.checkpoint, self.precision, gpus=gpus, rank=rank)
            with served.adapted(folder, content_id=str(self.adapter)) if folder else nullcontext():
                served.generate(requests, sampling, keep)

    def score(self, texts: Sequence[tuple[str | None, str]], worker: Worker) -> Iterator[Surprisals]:
        return scored_locally(self, texts, worker)

    @classmethod
    def check_machine(cls) -> None:
        vllm_python()
