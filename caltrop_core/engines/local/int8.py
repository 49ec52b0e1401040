"""int8 matrix products on the CPU, by oneDNN.

A few activation channels are far larger than the rest, and plain int8 turns some models to gibberish.
So part of that range is moved into the weights (SmoothQuant, Xiao et al. 2023), a rotation spreads the rest
over neighbouring channels (QuaRot, Ashkboos et al. 2024), and the first token, which holds the largest
activations of all, is computed exactly.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

_ZERO_POINT, _ROTATED_TOGETHER = 128, 32


def _hadamard(size: int) -> Tensor:
    pair = torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2)
    return torch.kron(pair, _hadamard(size // 2)) if size > 1 else torch.ones(1, 1)


class _Product:
    """One product for all layers that read the same input, such as query, key and value."""

    def __init__(self, layers: list[nn.Linear], input_range: Tensor) -> None:
        weight = torch.cat([layer.weight for layer in layers])
        self.widths = [layer.out_features for layer in layers]
        self.smoothing = (weight.abs().amax(0).clamp(min=1e-5) / input_range.clamp(min=1e-3)).sqrt()
        self.rotation = _hadamard(math.gcd(weight.shape[1], _ROTATED_TOGETHER))
        weight = self._rotated(weight.div_(self.smoothing))
        # Without VNNI, pairs of products are summed in 16 bits, which full-range weights would overflow.
        capabilities = torch.cpu.get_capabilities()
        top = 127 if capabilities.get("avx512_vnni") or capabilities.get("avx_vnni") else 63
        scales = weight.abs().amax(1).clamp(min=1e-12) / top
        rounded = weight.div_(scales[:, None]).round_().to(torch.int8)
        packed = torch.ops.onednn.qlinear_prepack(rounded, [64, weight.shape[1]])
        self.weights = (packed, scales, torch.zeros(len(weight), dtype=torch.long))
        self.waiting: list[Tensor] = []

    def _rotated(self, values: Tensor) -> Tensor:
        return (values.reshape(-1, len(self.rotation)) @ self.rotation).view(values.shape)

    def next_output(self, inputs: Tensor) -> Tensor:
        """Each layer calls this once, in order."""
        if not self.waiting:
            smooth = self._rotated(inputs * self.smoothing)
            # One scale a token, so that a reply does not depend on the rest of its batch.
            step = (
                smooth.amax(-1, keepdim=True)
                .maximum(-smooth.amin(-1, keepdim=True))
                .clamp_(min=1e-12)
                .div_(127)
            )
            # The half makes the cast, which cuts off, round.
            rounded = smooth.div_(step).add_(_ZERO_POINT + 0.5).to(torch.uint8)
            output = torch.ops.onednn.qlinear_pointwise(
                rounded, 1.0, _ZERO_POINT, *self.weights, None, 1.0, 0, torch.float32, "none", [], ""
            )
            self.waiting = list(output.mul_(step).split(self.widths, dim=-1))
        return self.waiting.pop(0)


class Int8Linear(nn.Module):
    def __init__(self, exact: nn.Linear, product: _Product) -> None:
        super().__init__()
        self.exact, self.product, self.use_exact = exact, product, False
        self.offsets = None if exact.bias is None else exact.bias.data

    def forward(self, inputs: Tensor) -> Tensor:
        if self.use_exact:
            return self.exact.forward(inputs)
        output = self.product.next_output(inputs)
        return output if self.offsets is None else output + self.offsets


def can_quantise(model: Any) -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return is_x86 and any(isinstance(module, nn.Linear) for module in model.base_model.modules())


def is_quantised(model: Any) -> bool:
    return isinstance(model.get_output_embeddings(), Int8Linear)


@torch.no_grad()
def quantise(model: Any, sample: list[int]) -> None:
    """Replaces every linear layer, smoothed for the activations that the sample's tokens give."""
    names = {layer: name for name, layer in model.named_modules() if isinstance(layer, nn.Linear)}
    groups: list[tuple[list[nn.Linear], Tensor]] = []
    previous = None

    def note_input(layer: nn.Linear, inputs: tuple[Tensor]) -> None:
        nonlocal previous
        if inputs[0] is not previous:
            groups.append(([], inputs[0].flatten(0, -2)[1:].abs().amax(0)))
        groups[-1][0].append(layer)
        previous = inputs[0]

    hooks = [layer.register_forward_pre_hook(note_input) for layer in names]
    model(torch.tensor([sample]), use_cache=False)
    for hook in hooks:
        hook.remove()
    for layers, input_range in groups:
        product = _Product(layers, input_range)
        for layer in layers:
            model.set_submodule(names[layer], Int8Linear(layer, product))


@contextmanager
def exactly(model: Any) -> Iterator[None]:
    layers = [layer for layer in model.modules() if isinstance(layer, Int8Linear)]
    for layer in layers:
        layer.use_exact = True
        # An interrupted pass may have left outputs behind.
        layer.product.waiting = []
    try:
        yield
    finally:
        for layer in layers:
            layer.use_exact = False
