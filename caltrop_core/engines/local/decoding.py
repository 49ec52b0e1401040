"""Runs `transformers.generate` in short rounds, so that finished rows leave the batch."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache, GenerationConfig, LogitsProcessorList, TopPLogitsWarper

from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.local.int8 import exactly, is_quantised
from caltrop_core.engines.local.shared_prefix import ATTENTION, shared_prefix_cache
from caltrop_core.engines.replies import Draft

ROUND_TOKENS = 6
# Our attention writes out every score. Past this many unshared tokens, a GPU's fused kernel is used instead.
GPU_OWN_TOKENS = 256
Processor = Callable[[Any, Any], Any]


def _sampler(rows: Sequence[Draft], sampling: Sampling) -> Processor:
    """Each row draws from its own stream, so that its reply does not depend on its batch."""

    def sample(tokens: Any, scores: Any) -> Tensor:
        scores = scores / sampling.temperature
        if sampling.top_p < 1:
            scores = TopPLogitsWarper(sampling.top_p)(tokens, scores)
        cumulative: Tensor = scores.softmax(-1).cumsum_(-1)
        draws = cumulative.new_tensor([[1 - row.draws.random()] for row in rows]) * cumulative[:, -1:]
        chosen = torch.searchsorted(cumulative, draws)
        return cumulative.zero_().scatter_(1, chosen, 1.0)

    return sample


def _least_moved(kept: list[int]) -> list[int]:
    """The kept rows, ordered so that the last ones fill the gaps and the others stay in place."""
    staying = set(kept)
    movers = (index for index in kept if index >= len(kept))
    return [index if index in staying else next(movers) for index in range(len(kept))]


def shared_length(model: Any, prompts: Sequence[list[int]]) -> int:
    if model.config._attn_implementation != ATTENTION:
        return 0
    shared = len(os.path.commonprefix([prompt[:-1] for prompt in prompts]))  # noqa: RUF071
    is_long = model.device.type == "cuda" and max(map(len, prompts)) - shared > GPU_OWN_TOKENS
    return 0 if is_long else shared


@torch.inference_mode()
def decode(
    model: Any,
    rows: list[Draft],
    sampling: Sampling,
    *,
    stops: list[int],
    processors: Sequence[Processor] = (),
) -> Iterator[Draft]:
    """One pass. Yields each row as it ends, or when the pass does."""
    prompts, room = [row.tokens for row in rows], max(row.room for row in rows)
    shared, width = shared_length(model, prompts), max(map(len, prompts))
    # Padding goes after the shared prefix, where it leaves the prefix the same for every row.
    padded = [prompt[:shared] + [-1] * (width - len(prompt)) + prompt[shared:] for prompt in prompts]
    tokens = torch.tensor(padded, device=model.device)
    mask = (tokens >= 0).long()
    tokens[tokens < 0] = stops[0]

    cache: Any = DynamicCache(config=model.config)
    if shared:
        exact = 1 if is_quantised(model) else shared
        with exactly(model):
            model.base_model(tokens[:1, :exact], cache=cache, use_cache=True)
        if exact < shared:
            model.base_model(tokens[:1, exact:shared], cache=cache, use_cache=True)
        cache = shared_prefix_cache(cache, rows=len(rows), room=width - shared + room)
    # The model's own generation settings (a repetition penalty, say) are not the study's.
    model.generation_config = GenerationConfig(eos_token_id=stops, pad_token_id=stops[0])  # type: ignore[no-untyped-call]

    while rows:
        start = tokens.shape[1]
        sampler = [_sampler(rows, sampling)] if sampling.temperature else []
        tokens = model.generate(
            input_ids=tokens,
            attention_mask=mask,
            logits_processor=LogitsProcessorList([*processors, *sampler]),
            max_new_tokens=min(ROUND_TOKENS, width + room - start, *(row.room for row in rows)),
            cache=cache,
            use_cache=True,
        )
        going_on = []
        for index, (row, new) in enumerate(zip(rows, tokens[:, start:].tolist(), strict=True)):
            row.add(new)
            if row.room and tokens.shape[1] < width + room:
                going_on.append(index)
            else:
                yield row
        mask = torch.nn.functional.pad(mask, (0, tokens.shape[1] - start), value=1)
        order = _least_moved(going_on)
        if 0 < len(order) < len(rows):
            cache.batch_select_indices(torch.tensor(order, device=model.device))
        rows, tokens, mask = [rows[index] for index in order], tokens[order], mask[order]
