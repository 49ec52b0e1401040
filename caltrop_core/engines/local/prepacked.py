"""float32 weights laid out once for oneDNN. A plain product lays them out again at every decoding step."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

# The layout is a second copy of the weights.
MOST_PARAMETERS = 1e9


def _forward(weight: Tensor, bias: Tensor | None, inputs: Tensor) -> Any:
    return nn.functional.linear(inputs.to_mkldnn(), weight, bias).to_dense()


def prepack(model: Any) -> Callable[[], None]:
    """Returns what undoes it."""
    on_cpu = model.device.type == "cpu" and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    fits = on_cpu and model.num_parameters() <= MOST_PARAMETERS
    before = {layer: layer.forward for layer in model.modules() if fits and type(layer) is nn.Linear}
    for layer in before:
        bias = None if layer.bias is None else layer.bias.data.to_mkldnn()
        vars(layer)["forward"] = partial(_forward, layer.weight.data.to_mkldnn(), bias)

    def undo() -> None:
        for layer, forward in before.items():
            vars(layer)["forward"] = forward

    return undo
