"""Loads weights at a precision, on the best device of this machine."""

import gc
from typing import Any

import torch
from transformers import AutoConfig, BitsAndBytesConfig

from caltrop_core.extras import require_extra
from caltrop_core.models.architecture import auto_class
from caltrop_core.models.checkpoint import Checkpoint, Precision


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
    return auto_class(AutoConfig.from_pretrained(checkpoint.location, **checkpoint.loading)).from_pretrained(
        checkpoint.location, use_safetensors=True, **options, **checkpoint.loading
    )


def _place(checkpoint: Checkpoint, precision: Precision) -> str:
    """Layers that one card cannot hold are spread over the visible ones."""
    is_large = (
        torch.cuda.device_count() > 1 and checkpoint.gpu_bytes(precision) > torch.cuda.mem_get_info()[1]
    )
    return "auto" if is_large else device()


def free_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()
