"""Marks a local model's replies with a green list."""

from functools import lru_cache

import torch
from torch import Tensor

from caltrop_core.engines.local.decoding import Processor
from caltrop_core.keys.green_list import GreenList

_LISTS_KEPT = 1024


def favouring(green: GreenList) -> Processor:
    """The bias is added before the temperature divides the scores."""

    @lru_cache(_LISTS_KEPT)
    def members(context: int, size: int, device: torch.device) -> Tensor:
        return torch.frombuffer(bytearray(green.members(context, size)), dtype=torch.uint8).to(device)

    def favour(tokens: Tensor, scores: Tensor) -> Tensor:
        lists = torch.stack(
            [members(context, scores.shape[1], scores.device) for context in tokens[:, -1].tolist()]
        )
        return scores + green.bias * lists

    return favour
