"""PEFT's LoRA layer with its scaling and both of its additions folded into the matrix products.

On a CPU those passes over the activations cost a fifth of a training step.
"""

from functools import partial
from typing import Any

import torch
from peft.tuners.lora import Linear
from torch import Tensor


class _LoraProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, down: Tensor, up: Tensor) -> Tensor:
        narrow = inputs @ down.T
        ctx.save_for_backward(inputs, weight, down, up, narrow)
        return (inputs @ weight.T).addmm_(narrow, up.T)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, None, Tensor, Tensor]:
        inputs, weight, down, up, narrow = ctx.saved_tensors
        (gradient,) = gradients
        through_up = gradient @ up
        to_inputs = (gradient @ weight).addmm_(through_up, down) if ctx.needs_input_grad[0] else None
        return to_inputs, None, through_up.T @ inputs, (narrow.T @ gradient).T


def _train(layer: Any, inputs: Tensor) -> Any:
    base = layer.base_layer
    weight = base.weight.T if layer.fan_in_fan_out else base.weight
    factors = (factor.to(weight.dtype) for factor in _factors(layer))
    output: Tensor = _LoraProduct.apply(inputs.flatten(0, -2).to(weight.dtype), weight, *factors)  # type: ignore[no-untyped-call]
    return (output if base.bias is None else output + base.bias).unflatten(0, inputs.shape[:-1])


def _serve(base: Any, down: Tensor, up: Tensor, inputs: Tensor) -> Tensor:
    output: Tensor = base.forward(inputs).contiguous()
    output.flatten(0, -2).addmm_(inputs.flatten(0, -2) @ down, up)
    return output


def _factors(layer: Any) -> tuple[Tensor, Tensor]:
    return layer.lora_A.default.weight, layer.lora_B.default.weight * layer.scaling["default"]


def fuse_lora(model: Any) -> None:
    """Layers over 4-bit weights are of another type, and stay as they are."""
    for layer in model.modules():
        if type(layer) is not Linear:
            continue
        if _factors(layer)[0].requires_grad:
            vars(layer)["forward"] = partial(_train, layer)
        else:
            factors = (factor.T.contiguous() for factor in _factors(layer))
            vars(layer)["forward"] = partial(_serve, layer.base_layer, *factors)
