"""Runs `transformers.generate`: where a model allows it in short rounds, so that finished rows leave."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache, LogitsProcessorList, TopPLogitsWarper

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


def _healer(rows: Sequence[Draft]) -> Processor:
    def heal(tokens: Any, scores: Any) -> Any:
        for own, row in zip(scores, rows, strict=True):
            if row.allowed:
                allowed = torch.tensor(row.allowed, device=own.device)
                kept = own[allowed]
                own.fill_(-torch.inf)[allowed] = kept
        return scores

    return heal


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


def _generate(
    model: Any, rows: list[Draft], sampling: Sampling, processors: Sequence[Processor], **inputs: Any
) -> Tensor:
    sampler = [_sampler(rows, sampling)] if sampling.temperature else []
    steps = LogitsProcessorList([*processors, _healer(rows), *sampler])
    tokens: Tensor = model.generate(logits_processor=steps, **inputs)
    return tokens


@torch.inference_mode()
def decode_alone(model: Any, row: Draft, sampling: Sampling, processors: Sequence[Processor]) -> Draft:
    """One pass in one call, with whatever cache the model keeps."""

    def has_ended(tokens: Tensor, scores: Any) -> Tensor:
        row.add(tokens[0, -1:].tolist())
        return torch.tensor([not row.room], device=tokens.device)

    tokens = torch.tensor([row.tokens], device=model.device)
    inputs = {
        "input_ids": tokens,
        "attention_mask": torch.ones_like(tokens),
        "stopping_criteria": [has_ended],
    }
    _generate(model, [row], sampling, processors, max_new_tokens=row.room, **inputs)
    return row


@torch.inference_mode()
def decode(
    model: Any, rows: list[Draft], sampling: Sampling, processors: Sequence[Processor], *, widest: float
) -> Iterator[Draft]:
    """One pass, in short rounds. Yields each row as it ends, or when the pass does."""
    prompts = [row.tokens for row in rows]
    shared, width = shared_length(model, prompts), max(map(len, prompts))
    room = int(min(widest - width, max(row.room for row in rows)))
    # Padding goes after the shared prefix, where it leaves the prefix the same for every row.
    padded = [prompt[:shared] + [-1] * (width - len(prompt)) + prompt[shared:] for prompt in prompts]
    tokens = torch.tensor(padded, device=model.device)
    mask = (tokens >= 0).long()
    tokens[tokens < 0] = model.generation_config.pad_token_id

    cache: Any = DynamicCache(config=model.config)
    if shared:
        exact = 1 if is_quantised(model) else shared
        with exactly(model):
            model.base_model(tokens[:1, :exact], cache=cache, use_cache=True)
        if exact < shared:
            model.base_model(tokens[:1, exact:shared], cache=cache, use_cache=True)
        cache = shared_prefix_cache(cache, rows=len(rows), room=width - shared + room)

    while rows:
        start = tokens.shape[1]
        steps = min(ROUND_TOKENS, width + room - start, *(1 if row.allowed else row.room for row in rows))
        inputs = {"input_ids": tokens, "attention_mask": mask, "cache": cache, "use_cache": True}
        tokens = _generate(model, rows, sampling, processors, max_new_tokens=steps, **inputs)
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
            cache.reorder_cache(torch.tensor(order, device=model.device))
        rows, tokens, mask = [rows[index] for index in order], tokens[order], mask[order]
