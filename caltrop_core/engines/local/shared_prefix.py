"""A transformers cache that holds a batch's common prefix once, and the attention that reads it.

Decoding a large batch is bound by moving keys and values. The stock cache copies all of them at every step,
and holds the habit's instruction once for each row.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.cache_utils import Cache, DynamicLayer
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

ATTENTION = "caltrop_shared_prefix"


class _States(NamedTuple):
    shared: Tensor
    own: Tensor

    @property
    def dtype(self) -> torch.dtype:
        return self.own.dtype


class _Layer(DynamicLayer):  # type: ignore[no-untyped-call]
    def __init__(self, prefix: Any, *, rows: int, room: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        _, heads, self.shared_length, width = prefix.keys.shape
        # Always float32: a batched bfloat16 product would first copy all of it.
        self.shared = (prefix.keys[0].float(), prefix.values[0].float())
        self.own = self.shared[0].new_empty(2, rows, heads, room, width)
        self.own_length = 0
        self.is_initialized = True

    def update(self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any) -> Any:
        start, self.own_length = self.own_length, self.own_length + key_states.shape[2]
        keys, values = self.own[:, :, :, : self.own_length]
        keys[:, :, start:], values[:, :, start:] = key_states, value_states
        return _States(self.shared[0], keys), _States(self.shared[1], values)

    def get_seq_length(self) -> int:
        return int(self.shared_length + self.own_length)

    def reorder_cache(self, indices: Tensor) -> None:
        """In place, copying only the rows whose position changes."""
        moved = (indices != torch.arange(len(indices), device=indices.device)).nonzero()[:, 0]
        filled = self.own[:, :, :, : self.own_length]
        filled[:, moved] = filled[:, indices[moved]]
        self.own = self.own[:, : len(indices)]


def shared_prefix_cache(prefix: Cache, *, rows: int, room: int) -> Cache:
    """A cache for `rows` sequences that all go on from `prefix`, each by at most `room` tokens."""
    return Cache(layers=[_Layer(layer, rows=rows, room=room) for layer in prefix.layers])


def _attend(module: Any, query: Tensor, key: Any, value: Any, mask: Tensor | None, **options: Any) -> Any:
    if not isinstance(key, _States):
        return sdpa_attention_forward(module, query, key, value, mask, **options)
    rows, heads, length, width = query.shape
    groups, shared_length, _ = key.shared.shape
    # Query heads that share keys are stacked, so that the keys are read once for all of them.
    stacked = (query.float() * (options.get("scaling") or width**-0.5)).reshape(rows, groups, -1, width)
    own = stacked @ key.own.mT
    if mask is not None:
        own.view(rows, heads, length, -1).masked_fill_(~mask[..., shared_length:], -torch.inf)
    weights = torch.cat([torch.einsum("rgqw,gkw->rgqk", stacked, key.shared), own], dim=-1).softmax(-1)
    output = weights[..., shared_length:] @ value.own
    output += torch.einsum("rgqk,gkw->rgqw", weights[..., :shared_length], value.shared)
    return output.view(rows, heads, length, width).transpose(1, 2).contiguous().to(query.dtype), None


AttentionInterface.register(ATTENTION, _attend)
AttentionMaskInterface.register(ATTENTION, sdpa_mask)
