"""Loads weights at a precision, on the best device of this machine."""

import gc
from typing import Any

import torch
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

from caltrop_core.extras import require_extra
from caltrop_core.models.checkpoint import Checkpoint, Precision

# Architectures whose attention is plain and causal, so that ours can stand in for it. Each is tested.
_PLAIN_ATTENTION = {"gemma", "gpt2", "llama", "olmo", "olmo2", "phi", "phi3", "qwen2", "qwen3"}


def device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def native_precision() -> Precision:
    """bfloat16 where the processor has it. Emulated, it is several times slower than float32."""
    if device() == "cuda":
        return "bfloat16" if torch.cuda.is_bf16_supported(False) else "float32"
    return "bfloat16" if torch.cpu.get_capabilities().get("avx512_bf16") else "float32"


def load_weights(
    checkpoint: Checkpoint, precision: Precision, *, on: str | None = None, shards: int = 1
) -> Any:
    """The model; for int8, the float32 model that is quantised afterwards. `shards` are FSDP's."""
    # cuDNN plans its attention anew for each length, which doubles the time of text whose lengths vary.
    torch.backends.cuda.enable_cudnn_sdp(False)
    options: dict[str, Any] = {
        "dtype": torch.bfloat16 if precision in ("bfloat16", "4bit") else torch.float32
    }
    if precision == "4bit":
        require_extra("4bit", needed_for="`precision: 4bit`")
        options["quantization_config"] = BitsAndBytesConfig(  # type: ignore[no-untyped-call]
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=torch.bfloat16
        )
    if shards > 1:
        from transformers.distributed.configuration_utils import DistributedConfig

        options["distributed_config"] = DistributedConfig(fsdp_size=shards)
    else:
        options["device_map"] = on or ("cpu" if precision == "int8" else _place(checkpoint, precision))
    return AutoModelForCausalLM.from_pretrained(
        checkpoint.location, use_safetensors=True, **options, **checkpoint.loading
    )


def _place(checkpoint: Checkpoint, precision: Precision) -> str:
    """Layers that one card cannot hold are spread over the visible ones."""
    is_large = (
        torch.cuda.device_count() > 1 and checkpoint.gpu_bytes(precision) > torch.cuda.mem_get_info()[1]
    )
    return "auto" if is_large else device()


def has_plain_attention(model: Any) -> bool:
    config = model.config
    windowed = getattr(config, "sliding_window", None) or getattr(
        config, "scale_attn_by_inverse_layer_idx", 0
    )
    # Long-context rotary embeddings change with the length of the whole input.
    rope = (getattr(config, "rope_parameters", None) or {}).get("rope_type")
    return config.model_type in _PLAIN_ATTENTION and not windowed and rope not in ("dynamic", "longrope")


def free_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()
