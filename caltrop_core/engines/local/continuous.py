"""The fast path's decoding: as a row ends, a waiting one takes its place in the batch."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import DynamicCache, LogitsProcessorList

from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.local.choosing import Processor, choose
from caltrop_core.engines.local.int8 import exactly, is_quantised
from caltrop_core.engines.local.slots import Slots
from caltrop_core.engines.replies import Draft

# The most tokens of prompts that are read in one call, and the share of a batch that they wait to fill.
CPU_READ_TOKENS, GPU_READ_TOKENS, REFILL = 768, 16_384, 1 / 16


def shared_length(rows: Sequence[Draft]) -> int:
    return len(os.path.commonprefix([row.tokens[:-1] for row in rows]))  # noqa: RUF071


def _read_prefix(model: Any, prefix: list[int]) -> DynamicCache:
    cache, tokens = DynamicCache(config=model.config), torch.tensor([prefix], device=model.device)
    exact = 1 if is_quantised(model) else len(prefix)
    with exactly(model):
        model.base_model(tokens[:, :exact], cache=cache, use_cache=True)
    if exact < len(prefix):
        model.base_model(tokens[:, exact:], cache=cache, use_cache=True)
    return cache


@torch.inference_mode()
def decode_continuously(
    model: Any, drafts: list[Draft], sampling: Sampling, processors: Sequence[Processor], *, size: int
) -> Iterator[Draft]:
    """One pass, `size` rows at a time and the longest first. Yields each as it ends, or its pass does."""
    shared = shared_length(drafts)
    room = max(len(draft.tokens) + draft.room for draft in drafts) - shared
    # Even an empty prefix is given a token, from which the slots learn their shape.
    prefix = _read_prefix(model, drafts[0].tokens[: max(shared, 1)])
    slots = Slots(model, prefix, shared=shared, rows=size, room=room)
    at_once = CPU_READ_TOKENS if model.device.type == "cpu" else GPU_READ_TOKENS
    waiting, rows, ends = deque(drafts), list[Draft](), list[int]()
    while waiting or rows:
        while waiting and (free := size - len(rows)) >= min(size * REFILL, len(waiting)):
            count = min(free, len(waiting), max(1, at_once // (len(waiting[0].tokens) - shared)))
            new = [waiting.popleft() for _ in range(count)]
            # A prompt's last token is the first to be stepped over.
            slots.add([row.tokens[shared:-1] for row in new])
            rows += new
            ends += [len(row.written) + row.room for row in new]
        scores: Any = slots.step([(row.written or row.prompt)[-1] for row in rows])
        if processors:
            scores = LogitsProcessorList(processors)(_left_padded(model, rows), scores)
        for index, token in reversed([*enumerate(choose(rows, sampling, scores).tolist())]):
            row = rows[index]
            row.add([token])
            if not row.room or len(row.written) >= ends[index]:
                slots.remove(index)
                rows[index], ends[index] = rows[-1], ends[-1]
                del rows[-1], ends[-1]
                yield row


def _left_padded(model: Any, rows: list[Draft]) -> Any:
    tokens, padding = [row.tokens for row in rows], [model.generation_config.pad_token_id]
    longest = max(map(len, tokens))
    return torch.tensor([padding * (longest - len(own)) + own for own in tokens], device=model.device)
