"""Weights laid out once for oneDNN. A plain product lays them out again at every decoding step."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

# The layout is a second copy of the weights.
MOST_BYTES = 4e9
_USUAL_ROWS = 64


def _forward(weight: Tensor, bias: Tensor | None, inputs: Tensor) -> Any:
    return torch.ops.mkldnn._linear_pointwise.default(inputs, weight, bias, "none", [], "")


def prepack(model: Any) -> Callable[[], None]:
    """Returns what undoes it."""
    has_layout = model.device.type == "cpu" and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    if has_layout and model.dtype == torch.bfloat16:
        has_layout = torch.ops.mkldnn._is_mkldnn_bf16_supported()
    fits = has_layout and model.num_parameters() * model.dtype.itemsize <= MOST_BYTES
    before = {layer: layer.forward for layer in model.modules() if fits and type(layer) is nn.Linear}
    for layer in before:
        weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.data, _USUAL_ROWS)
        vars(layer)["forward"] = partial(_forward, weight, None if layer.bias is None else layer.bias.data)

    def undo() -> None:
        for layer, forward in before.items():
            vars(layer)["forward"] = forward

    return undo
