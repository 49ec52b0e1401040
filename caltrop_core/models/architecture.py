"""What a model's code declares about itself, and so which paths are right for it. No weights are read."""

import inspect
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AttentionInterface,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    DynamicCache,
)
from transformers.cache_utils import DynamicLayer

_TRIAL = "caltrop_trial"
_HARMLESS_OPTIONS = {"scaling", "position_ids", "use_cache"}


def auto_class(config: Any, *, whole: bool = False) -> Any:
    """Of a checkpoint that also reads images: its text model, unless that has no class of its own."""
    reads_images = type(config) in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING and not config.is_encoder_decoder
    is_whole = reads_images and (whole or type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING)
    return AutoModelForImageTextToText if is_whole else AutoModelForCausalLM


def shell_of(location: str, *, whole: bool = False, **loading: Any) -> Any:
    """The model with no weights in it."""
    config = AutoConfig.from_pretrained(location, **loading)
    with torch.device("meta"):
        kind = auto_class(config, whole=whole)
        return kind.from_config(config, trust_remote_code=loading["trust_remote_code"]).eval()


def text_prefix(model: Any) -> str:
    """How the names of the text model's modules begin."""
    embeddings = model.get_input_embeddings()
    name: str = next(name for name, module in model.named_modules() if module is embeddings)
    return name[: name.rfind(".") + 1]


@dataclass(frozen=True)
class Paths:
    # Whether tokens meet only in plain causal attention, so that ours can stand in for it.
    is_plain: bool
    # Up to this many tokens, rows of unequal length can share a batch, and leave it as they end.
    padded_up_to: float

    @property
    def description(self) -> str:
        if self.is_plain:
            return "takes the fast path: a shared prefix, and packed training"
        if self.padded_up_to:
            return "takes the batched path: transformers' own cache, and TRL's padded batches"
        return "takes the stock path: one prompt at a time, and TRL's padded batches"


def paths_of(shell: Any) -> Paths:
    config, inputs = shell.config.get_text_config(), inspect.signature(shell.forward).parameters
    if not _takes_padding(shell, set(inputs)):
        return Paths(False, 0)
    # These rotary embeddings change for the whole batch once one row is long.
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        return Paths(False, rope["original_max_position_embeddings"])
    is_plain = (
        shell.is_backend_compatible()
        and shell._supports_sdpa
        and {"logits_to_keep", "position_ids"} <= set(inputs)
        and {type(layer) for layer in DynamicCache(config=config).layers} == {DynamicLayer}
        # Larger weights are convolutions, or experts, whose balance is a part of the loss.
        and all(weight.ndim <= 2 for weight in shell.parameters())
        and _passes_trial(shell)
    )
    return Paths(is_plain, getattr(config, "max_position_embeddings", None) or torch.inf)


def _takes_padding(shell: Any, inputs: set[str]) -> bool:
    # Padding would shift a table of positions that cannot be told where each token stands.
    tables = sum(isinstance(module, torch.nn.Embedding) for module in shell.modules())
    # State that a module keeps for itself cannot follow a row to its new place.
    slots = [name for module in shell.modules() for name, value in vars(module).items() if value is None]
    return bool(
        {"attention_mask", "cache", *["position_ids"] * (tables > 1)} <= inputs
        and not any(name.endswith(("_state", "_states")) for name in slots)
        and shell._supports_default_dynamic_cache()
        # Only attention's cache knows how many tokens it has seen, and so where to go on.
        and any(isinstance(layer, DynamicLayer) for layer in DynamicCache(config=shell.config).layers)
    )


def _passes_trial(shell: Any) -> bool:
    """Whether each layer hands its attention the cache's own keys and values, and asks for nothing else."""
    cache, verdicts = DynamicCache(config=shell.config), list[bool]()
    shell.set_attn_implementation(_TRIAL)
    try:
        shell(torch.zeros(1, 2, dtype=torch.long, device="meta"), cache=cache, trial=(cache, verdicts))
    except Exception:
        # It needs its weights' values to run, or does not pass options on.
        return False
    return verdicts == [True] * len(cache.layers)


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Any, *, trial: Any, **options: Any
) -> Any:
    cache, verdicts = trial
    is_cached = any(layer.keys is key and layer.values is value for layer in cache.layers)
    asked = {name for name, option in options.items() if isinstance(option, Tensor) or option}
    verdicts.append(is_cached and key.shape == value.shape and mask is None and asked <= _HARMLESS_OPTIONS)
    return query.transpose(1, 2).contiguous(), None


AttentionInterface.register(_TRIAL, _attend)
