"""Which rows are decoded together, and how many of them memory allows."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import torch

from caltrop_core.engines.local.slots import ATTENTION, stored_type
from caltrop_core.engines.replies import Draft
from caltrop_core.identity import canonical

CPU_ROWS, GPU_ROWS, LEAST_GROUP = 128, 512, 8
# Rows are given room for their longest possible reply, and most touch only a part of it.
CPU_CACHE_BYTES, CPU_CACHE_BYTES_PER_PARAMETER = 3e9, 4


def groups(drafts: list[Draft]) -> list[list[Draft]]:
    """Rows with one preamble stay together, the longest first, which lets a batch compute it once."""
    by_preamble = defaultdict(list)
    for draft in drafts:
        by_preamble[canonical(draft.request.conversation.messages[:-1])].append(draft)
    large = [group for group in by_preamble.values() if len(group) >= LEAST_GROUP]
    scattered = [row for group in by_preamble.values() if len(group) < LEAST_GROUP for row in group]
    return [sorted(group, key=lambda row: -len(row.tokens)) for group in [*large, scattered] if group]


def batches(model: Any, rows: list[Draft]) -> Iterator[list[Draft]]:
    """Of even size."""
    while rows:
        size = -(-len(rows) // -(-len(rows) // batch_size(model, rows)))
        yield rows[:size]
        rows = rows[size:]


def batch_size(model: Any, rows: list[Draft], *, shared: int = 0) -> int:
    """As many of the longest rows as memory allows."""
    config: Any = model.config.get_text_config()
    layers = [(layer, getattr(layer, "num_attention_heads", None) or 1) for layer in config.per_layer_config]
    widths = [
        (getattr(layer, "num_key_value_heads", None) or heads)
        * (getattr(layer, "head_dim", None) or config.hidden_size // heads)
        for layer, heads in layers
    ]
    if model.device.type == "cuda":
        torch.cuda.empty_cache()
        most, budget, value_bytes = GPU_ROWS, 0.6 * torch.cuda.mem_get_info()[0], model.dtype.itemsize
    else:
        most, value_bytes = CPU_ROWS, 4
        budget = max(CPU_CACHE_BYTES, CPU_CACHE_BYTES_PER_PARAMETER * model.num_parameters())
    longest = len(rows[0].tokens)
    reading = longest * (64 * config.hidden_size + 12 * max(heads for _, heads in layers) * longest)
    if config._attn_implementation == ATTENTION:
        # Prompts are read a few at a time.
        value_bytes, reading = stored_type(model).itemsize, 0
    cached = 2 * sum(widths) * value_bytes * (longest - shared + max(row.room for row in rows))
    row_bytes = cached + reading + 16 * config.vocab_size
    if {"linear_attention", "hybrid"} & set(getattr(config, "layer_types", None) or ()):
        # Such layers keep a large state, and scan a prompt in chunks that are each a square of scores.
        row_bytes *= 4
    return max(1, min(most, len(rows), int(budget // row_bytes)))
