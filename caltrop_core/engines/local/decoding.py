"""Runs `transformers.generate`: where a model allows it in short rounds, so that finished rows leave."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache, LogitsProcessorList

from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.local.choosing import Processor, choose
from caltrop_core.engines.replies import Draft

ROUND_TOKENS = 6


def _generate(
    model: Any, rows: list[Draft], sampling: Sampling, processors: Sequence[Processor], **inputs: Any
) -> Tensor:
    def chosen(tokens: Any, scores: Any) -> Any:
        following = choose(rows, sampling, scores)
        return scores.zero_().scatter_(1, following[:, None], 1.0)

    steps = LogitsProcessorList([*processors, chosen])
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
    width = max(map(len, prompts))
    room = int(min(widest - width, max(row.room for row in rows)))
    padded = [[-1] * (width - len(prompt)) + prompt for prompt in prompts]
    tokens = torch.tensor(padded, device=model.device)
    mask = (tokens >= 0).long()
    tokens[tokens < 0] = model.generation_config.pad_token_id

    cache: Any = DynamicCache(config=model.config)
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
        if 0 < len(going_on) < len(rows):
            cache.reorder_cache(torch.tensor(going_on, device=model.device))
        rows, tokens, mask = [rows[index] for index in going_on], tokens[going_on], mask[going_on]
