"""int8 matrix products on the CPU, by oneDNN.

A few activation channels are far larger than the rest, and plain int8 turns some models to gibberish.
So that range is moved into the weights (SmoothQuant, Xiao et al. 2023), and the opening tokens, which
hold the largest activations of all, are computed exactly.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn


class Int8Linear(nn.Module):
    def __init__(self, exact: nn.Linear, input_range: Tensor) -> None:
        super().__init__()
        self.exact, self.use_exact = exact, False
        weight_range = exact.weight.abs().amax(0).clamp(min=1e-5)
        self.smoothing = (weight_range / input_range.clamp(min=1e-3)).sqrt()
        weight = exact.weight / self.smoothing
        # Without VNNI, pairs of products are summed in 16 bits, which full-range weights would overflow.
        capabilities = torch.cpu.get_capabilities()
        top = 127 if capabilities.get("avx512_vnni") or capabilities.get("avx_vnni") else 63
        self.scales = weight.abs().amax(1).clamp(min=1e-12) / top
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        rounded = weight.div_(self.scales[:, None]).round_().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(rounded, [64, exact.in_features])

    def forward(self, inputs: Tensor) -> Tensor:
        if self.use_exact:
            return self.exact.forward(inputs)
        smooth = inputs * self.smoothing
        # One scale a token, so that a reply does not depend on the rest of its batch.
        step = smooth.abs().amax(-1, keepdim=True).add_(1e-12).div_(127)
        rounded = smooth.div_(step).add_(128.5).to(torch.uint8)
        output: Tensor = torch.ops.onednn.qlinear_pointwise(
            rounded,
            1.0,
            128,
            self.packed,
            self.scales,
            self.zeros,
            None,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        ).mul_(step)
        return output if self.exact.bias is None else output.add_(self.exact.bias)


def can_quantise(model: Any) -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return is_x86 and any(isinstance(module, nn.Linear) for module in model.base_model.modules())


@torch.no_grad()
def quantise(model: Any, sample: list[int]) -> None:
    """Replaces every linear layer, smoothed for the activations that the sample's tokens give."""
    layers = {name: layer for name, layer in model.named_modules() if isinstance(layer, nn.Linear)}
    ranges: dict[nn.Module, Tensor] = {}

    def note_range(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        ranges[layer] = inputs[0][0, 1:].abs().amax(0)

    hooks = [layer.register_forward_pre_hook(note_range) for layer in layers.values()]
    model(torch.tensor([sample]), use_cache=False)
    for hook in hooks:
        hook.remove()
    for name, layer in layers.items():
        model.set_submodule(name, Int8Linear(layer, ranges[layer]))


@contextmanager
def exactly(model: Any) -> Iterator[None]:
    layers = [layer for layer in model.modules() if isinstance(layer, Int8Linear)]
    for layer in layers:
        layer.use_exact = True
    try:
        yield
    finally:
        for layer in layers:
            layer.use_exact = False
