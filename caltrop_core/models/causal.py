"""Causal attention over whole sequences, by the fastest way that a device and precision have."""

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

BLOCK_TOKENS = 128
# Training keeps the scores of every block, so their memory grows with the square of a sequence.
MOST_BLOCKED_TOKENS = 2048


def attend_causally(query: Tensor, keys: Tensor, values: Tensor, scale: float | None) -> Tensor:
    """By row, head and token. The queries are those of the last tokens."""
    asking, length = query.shape[2], keys.shape[2]
    if query.is_cpu and query.dtype == torch.bfloat16 and length <= MOST_BLOCKED_TOKENS:
        return _in_blocks(query, keys, values, scale or query.shape[3] ** -0.5)
    sees = None
    if length < 2 * asking:
        # With queries for the earlier tokens too, the kernel can skip what no token sees.
        query = pad(query, (0, 0, length - asking, 0))
    else:
        sees = query.new_ones(asking, length, dtype=torch.bool).tril_(length - asking)
    return scaled_dot_product_attention(
        query, keys, values, sees, is_causal=sees is None, scale=scale, enable_gqa=True
    )[:, :, -asking:]


def _in_blocks(query: Tensor, keys: Tensor, values: Tensor, scale: float) -> Tensor:
    """On a CPU, PyTorch's fused kernel is several times slower in bfloat16 than plain products."""
    rows, heads, asking, width = query.shape
    keys, values = keys.flatten(0, 1), values.flatten(0, 1)
    # Query heads that share keys are stacked.
    stacked, end, outputs = query.reshape(len(keys), -1, asking, width), keys.shape[1] - asking, []
    for block in stacked.tensor_split(-(-asking // BLOCK_TOKENS), dim=2):
        _, together, size, _ = block.shape
        end += size
        unseen = query.new_full((size, end), -torch.inf).triu_(end - size + 1).repeat(together, 1)
        weights = torch.baddbmm(unseen, block.flatten(1, 2), keys[:, :end].mT, alpha=scale).softmax(-1)
        outputs.append((weights @ values[:, :end]).view(rows, heads, size, width))
    return torch.cat(outputs, dim=2)
