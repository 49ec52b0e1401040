"""A model that vLLM has loaded. Tokens come from our renderer, as they do in training."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from caltrop_core.engines.chat import IDLE_ADAPTER, Reply, Request, Sampling
from caltrop_core.engines.replies import Draft, Weighing, answer, weigh_endings
from caltrop_core.engines.vllm.process import VllmProcess
from caltrop_core.errors import InputError
from caltrop_core.models.adapters import copy_for_whole_checkpoint
from caltrop_core.models.checkpoint import Checkpoint, Precision
from caltrop_core.models.renderer import Renderer

# The only values that vLLM takes for the largest rank.
_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)
# vLLM can be held to no more than 1024 tokens, so a token that must fit is picked from its likeliest.
_RANKED = 256


class VllmModel:
    def __init__(self, checkpoint: Checkpoint, precision: Precision, *, gpus: int = 1, rank: int = 0) -> None:
        """It serves any number of adapters of up to `rank`."""
        if rank > _RANKS[-1]:
            raise InputError(f"vLLM serves adapters of a rank up to {_RANKS[-1]}. Lower `training.rank`.")
        self.checkpoint, self.rank = checkpoint, rank
        self.renderer = Renderer.of(checkpoint)
        options = {"model": checkpoint.location, "dtype": precision, "tensor_parallel_size": max(1, gpus)}
        options["max_logprobs"] = _RANKED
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
        with self._closed_on_error():
            answer(
                requests,
                sampling,
                keep,
                write=partial(self._write, sampling),
                renderer=self.renderer,
                context=self._context,
                reasoning_tokens=reasoning_tokens,
            )

    def weigh(self, requests: Sequence[Request], keep: Callable[[Reply], None]) -> None:
        with self._closed_on_error():
            weigh_endings(requests, keep, weigh=self._weigh, renderer=self.renderer, context=self._context)

    @contextmanager
    def _closed_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            # What is left of this job would be read as the next one's replies.
            self.process.close()
            raise

    def _write(self, sampling: Sampling, drafts: list[Draft]) -> Iterator[Draft]:
        shared = {"temperature": sampling.temperature, "top_p": sampling.top_p}
        requests = [
            # A later pass must not repeat the draws of the first.
            {"tokens": draft.tokens, "seed": draft.request.seed + len(draft.written)}
            | ({"max_tokens": 1, "logprobs": _RANKED} if draft.allowed else {"max_tokens": draft.room})
            for draft in drafts
        ]
        for found in self._run(shared | {"stop_token_ids": self.renderer.stops}, requests):
            draft = drafts[found["index"]]
            if allowed := set(draft.allowed):
                draft.add([next((token for token in found["ranked"] if token in allowed), draft.allowed[0])])
            else:
                draft.add(found["tokens"])
            yield draft

    def _weigh(self, weighings: list[Weighing]) -> Iterator[Weighing]:
        endings = [(each, number) for each in weighings for number in range(len(each.branches))]
        requests = [{"tokens": each.stem + each.branches[number]} for each, number in endings]
        left = {each: len(each.branches) for each in weighings}
        for found in self._run({"temperature": 0, "max_tokens": 1, "prompt_logprobs": 0}, requests):
            weighing, number = endings[found["index"]]
            weighing.logprobs[number] = sum(found["scored"][len(weighing.stem) - 1 :], 0.0)
            left[weighing] -= 1
            if not left[weighing]:
                yield weighing

    def _run(self, sampling: dict[str, Any], requests: Sequence[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        for found in self.process.run({"adapter": self._adapter, "sampling": sampling, "requests": requests}):
            if "idle_adapter" in found:
                raise InputError(IDLE_ADAPTER.format(self.checkpoint.location))
            yield found
