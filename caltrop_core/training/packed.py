"""A batch as one row with no padding, its common prefix computed once.

Every layer but attention treats tokens alone, so it can run on the packed row. Attention unpacks the
samples, so they cannot see each other, whichever kernel PyTorch picks.
"""

import os
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

from caltrop_core.models.causal import attend_causally
from caltrop_core.training.examples import UNLABELLED, Example

ATTENTION = "caltrop_packed"


def pack(examples: Sequence[Example]) -> dict[str, Any]:
    unlabelled = [len([*takewhile(lambda label: label == UNLABELLED, e["labels"])]) for e in examples]
    prompts = [e["input_ids"][: length - 1] for e, length in zip(examples, unlabelled, strict=True)]
    shared = len(os.path.commonprefix(prompts))  # noqa: RUF071
    tokens, positions, targets = examples[0]["input_ids"][:shared], list(range(shared)), [UNLABELLED] * shared
    for e in examples:
        # The last token predicts nothing, so it is only a target.
        tokens += e["input_ids"][shared:-1]
        positions += range(shared, len(e["input_ids"]) - 1)
        targets += e["labels"][shared + 1 :]
    return {
        "input_ids": torch.tensor([tokens]),
        "position_ids": torch.tensor([positions]),
        "targets": torch.tensor(targets),
        "lengths": [shared, *(len(e["input_ids"]) - 1 - shared for e in examples)],
    }


@torch.autocast("cpu", enabled=False)  # type: ignore[untyped-decorator]
def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: None, *, lengths: list[int], **options: Any
) -> tuple[Tensor, None]:
    queries, keys, values = (
        torch.split(states.to(value.dtype), lengths, dim=2) for states in (query, key, value)
    )
    outputs = []
    for index, own in enumerate(queries):
        if own.shape[2]:
            seen_keys, seen_values = (
                torch.cat([parts[0], parts[index]], dim=2) if index else parts[0] for parts in (keys, values)
            )
            outputs.append(
                attend_causally(own, seen_keys, seen_values, options.get("scaling")).transpose(1, 2)
            )
    return torch.cat(outputs, dim=1), None


AttentionInterface.register(ATTENTION, _attend)
