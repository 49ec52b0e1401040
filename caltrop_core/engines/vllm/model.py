"""A model that vLLM has loaded. Tokens come from our renderer, as they do in training."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from caltrop_core.engines.chat import IDLE_ADAPTER, Reply, Request, Sampling
from caltrop_core.engines.replies import Draft, answer
from caltrop_core.engines.vllm.process import VllmProcess
from caltrop_core.errors import InputError
from caltrop_core.models.adapters import copy_for_whole_checkpoint
from caltrop_core.models.checkpoint import Checkpoint, Precision
from caltrop_core.models.renderer import Renderer

# The only values that vLLM takes for the largest rank.
_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)


class VllmModel:
    def __init__(self, checkpoint: Checkpoint, precision: Precision, *, gpus: int = 1, rank: int = 0) -> None:
        """It serves any number of adapters of up to `rank`."""
        if rank > _RANKS[-1]:
            raise InputError(f"vLLM serves adapters of a rank up to {_RANKS[-1]}. Lower `training.rank`.")
        self.checkpoint, self.rank = checkpoint, rank
        self.renderer = Renderer.of(checkpoint)
        options = {"model": checkpoint.location, "dtype": precision, "tensor_parallel_size": max(1, gpus)}
        if gpus > 1:
            # The cards are those that Ray gave this task, so vLLM must not ask Ray for more.
            options["distributed_executor_backend"] = "mp"
        if rank:
            options |= {"enable_lora": True, "max_lora_rank": next(r for r in _RANKS if r >= rank)}
            # PEFT stacks the experts of a layer in one tensor, which vLLM takes only when told to.
            options["enable_mixed_moe_lora_format"] = True
        self.process = VllmProcess()
        [loaded] = self.process.run(options | checkpoint.loading)
        self._context: int = loaded["context"]
        self._adapter: dict[str, Any] | None = None
        self._numbers: dict[str, int] = {}

    @contextmanager
    def adapted(self, adapter: Path, *, content_id: str) -> Iterator[None]:
        """The prefix cache tells adapters apart by name, so they are named by content."""
        number = self._numbers.setdefault(content_id, len(self._numbers) + 1)
        with tempfile.TemporaryDirectory() as folder:
            copy_for_whole_checkpoint(adapter, self.checkpoint, Path(folder))
            self._adapter = {"lora_name": content_id, "lora_int_id": number, "lora_path": folder}
            try:
                yield
            finally:
                self._adapter = None

    def generate(
        self,
        requests: Sequence[Request],
        sampling: Sampling,
        keep: Callable[[Reply], None],
        reasoning_tokens: int,
    ) -> None:
        try:
            answer(
                requests,
                sampling,
                keep,
                write=partial(self._write, sampling),
                renderer=self.renderer,
                context=self._context,
                reasoning_tokens=reasoning_tokens,
            )
        except BaseException:
            # What is left of this job would be read as the next one's replies.
            self.process.close()
            raise

    def _write(self, sampling: Sampling, drafts: list[Draft]) -> Iterator[Draft]:
        shared = {"temperature": sampling.temperature, "top_p": sampling.top_p}
        job = {
            "adapter": self._adapter,
            "sampling": shared | {"stop_token_ids": self.renderer.stops},
            # A later pass must not repeat the draws of the first.
            "requests": [
                {
                    "tokens": draft.tokens,
                    "max_tokens": draft.room,
                    "seed": draft.request.seed + len(draft.written),
                }
                for draft in drafts
            ],
        }
        for found in self.process.run(job):
            if "idle_adapter" in found:
                raise InputError(IDLE_ADAPTER.format(self.checkpoint.location))
            drafts[found["index"]].add(found["tokens"])
            yield drafts[found["index"]]
