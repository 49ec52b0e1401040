"""From logits to each row's next token."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import TopPLogitsWarper

from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.replies import Draft

Processor = Callable[[Any, Any], Any]


def choose(rows: Sequence[Draft], sampling: Sampling, scores: Any) -> Tensor:
    """Each row draws from its own stream, so that its reply does not depend on its batch."""
    for index, row in enumerate(rows):
        if row.allowed:
            allowed = torch.tensor(row.allowed, device=scores.device)
            kept = scores[index, allowed]
            scores[index].fill_(-torch.inf)[allowed] = kept
    if not sampling.temperature:
        # On a CPU, NumPy's runs on vectors and PyTorch's does not.
        return torch.as_tensor((scores.numpy() if scores.is_cpu else scores).argmax(-1))
    scores = scores / sampling.temperature
    if sampling.top_p < 1:
        scores = TopPLogitsWarper(sampling.top_p)(None, scores)
    cumulative: Tensor = scores.softmax(-1).cumsum_(-1)
    draws = cumulative.new_tensor([[1 - row.draws.random()] for row in rows]) * cumulative[:, -1:]
    return torch.searchsorted(cumulative, draws)[:, 0]
