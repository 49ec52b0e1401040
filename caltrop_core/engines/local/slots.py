"""The keys and values of a batch whose rows come and go, and the attention that reads them.

Decoding a large batch is bound by moving keys and values. The stock cache copies all of them at every step,
pads every row to the longest, and holds the habit's instruction once for each row.
"""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from caltrop_core.models.causal import attend_causally

ATTENTION = "caltrop_slots"
# One layer's attention: from its query, key, value and scale to its output.
Attention = Callable[[Tensor, Tensor, Tensor, float], Tensor]


def attend_padded(query: Tensor, keys: Tensor, values: Tensor, lengths: Tensor, shared: Tensor) -> Tensor:
    """As `attend_ragged`, on any device."""
    rows, longest = len(lengths), int(lengths.max())
    own = query.transpose(0, 1) @ keys[:rows, :, :longest].mT
    own.masked_fill_(torch.arange(longest, device=own.device) >= lengths[:, None, None, None], -torch.inf)
    weights = torch.cat([shared.transpose(0, 1), own], dim=-1).softmax(-1)
    shared.copy_(weights[..., :-longest].transpose(0, 1))
    return (weights[..., -longest:] @ values[:rows, :, :longest]).transpose(0, 1)


def has_kernel(model: Any) -> bool:
    return bool(model.device.type == "cpu")


def stored_type(model: Any) -> torch.dtype:
    # A batched bfloat16 product would round the scores.
    return model.dtype if has_kernel(model) else torch.float32


class Slots:
    """Room for `rows` sequences that all go on from the first `shared` tokens of `prefix`."""

    def __init__(self, model: Any, prefix: Any, *, shared: int, rows: int, room: int) -> None:
        self.model, self.shared = model, shared
        self.prefix = [
            torch.cat([layer.keys, layer.values])[:, :, :shared].float() for layer in prefix.layers
        ]
        self.attend_own, new = attend_padded, torch.zeros
        if has_kernel(model):
            from caltrop_core.engines.local.ragged import attend_ragged

            # It reads nothing past a row's end, so memory that no row reaches is never touched.
            self.attend_own, new = attend_ragged, torch.empty
        kind = {"dtype": stored_type(model), "device": model.device}
        self.own = [new(2, rows, states.shape[1], room, states.shape[3], **kind) for states in self.prefix]
        # The rows in use are the first ones.
        self.lengths: list[int] = []

    def add(self, prompts: list[list[int]]) -> None:
        """Reads what follows the prefix in each new row. No token sees the padding, which comes last."""
        first, longest = len(self.lengths), max(map(len, prompts))
        self.lengths += map(len, prompts)
        if longest:
            tokens = self._tensor([prompt + [0] * (longest - len(prompt)) for prompt in prompts])
            places = self._tensor([range(self.shared, self.shared + longest)]).expand_as(tokens)
            self._run(self.model.base_model, tokens, places, self._reading(slice(first, len(self.lengths))))

    def step(self, tokens: list[int]) -> Tensor:
        """Adds a token to each row, and gives the logits of the next."""
        places = self._tensor(self.lengths)
        self.lengths = [length + 1 for length in self.lengths]
        output = self._run(
            self.model, self._tensor(tokens)[:, None], places[:, None] + self.shared, self._stepping(places)
        )
        logits: Tensor = output.logits[:, 0].float()
        return logits

    def remove(self, row: int) -> None:
        """The last row takes its place."""
        length = self.lengths.pop()
        if row < len(self.lengths):
            self.lengths[row] = length
            for own in self.own:
                own[:, row, :, :length] = own[:, len(self.lengths), :, :length]

    def _tensor(self, values: Any) -> Tensor:
        return torch.tensor(values, device=self.model.device)

    def _run(self, model: Any, tokens: Tensor, places: Tensor, layers: Iterator[Attention]) -> Any:
        # Given a finished mask, the model builds none.
        unused = torch.ones(1, 1, 1, 1, dtype=torch.bool, device=tokens.device)
        return model(tokens, position_ids=places, attention_mask=unused, use_cache=False, layers=layers)

    def _reading(self, rows: slice) -> Iterator[Attention]:
        def attend(query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
            new = torch.stack([key, value])
            own[:, rows, :, : query.shape[2]] = new
            before = prefix.to(new.dtype)[:, None].expand(-1, len(query), -1, -1, -1)
            keys, values = torch.cat([before, new], dim=3)
            return attend_causally(query.to(new.dtype), keys, values, scale).transpose(1, 2)

        for prefix, own in zip(self.prefix, self.own, strict=True):  # noqa: B007
            yield attend

    def _stepping(self, places: Tensor) -> Iterator[Attention]:
        rows, lengths = torch.arange(len(places), device=places.device), places + 1

        def attend(query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
            own[:, rows, :, places] = torch.stack([key, value], dim=1)[:, :, :, 0].to(own.dtype)
            _, groups, _, width = prefix.shape
            # Query heads that share keys are stacked, so that the keys are read once for all of them.
            stacked = (
                (query.float() * scale).reshape(len(rows), groups, -1, width).transpose(0, 1).contiguous()
            )
            weights = stacked.flatten(1, 2) @ prefix[0].mT
            output = self.attend_own(
                stacked, own[0], own[1], lengths, weights.view(*stacked.shape[:3], self.shared)
            )
            output = output.flatten(1, 2).baddbmm_(weights, prefix[1])
            return output.view_as(stacked).transpose(0, 1).reshape(len(rows), 1, -1, width)

        for prefix, own in zip(self.prefix, self.own, strict=True):  # noqa: B007
            yield attend


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> Any:
    if "layers" not in options:
        return sdpa_attention_forward(module, query, key, value, mask, **options)
    scale = options.get("scaling") or query.shape[-1] ** -0.5
    return next(options["layers"])(query, key, value, scale).to(query.dtype).contiguous(), None


AttentionInterface.register(ATTENTION, _attend)
AttentionMaskInterface.register(ATTENTION, sdpa_mask)
