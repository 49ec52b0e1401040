"""Keeps the last local model loaded, so that a worker's next unit need not load it again."""

from typing import TYPE_CHECKING

from caltrop_core.models.checkpoint import Checkpoint, Precision

if TYPE_CHECKING:
    from caltrop_core.engines.local.model import LocalModel
    from caltrop_core.engines.vllm.model import VllmModel

_loaded: dict[tuple[Checkpoint, Precision], "LocalModel"] = {}
_served: dict[tuple[Checkpoint, Precision], "VllmModel"] = {}


def local_model(checkpoint: Checkpoint, precision: Precision) -> "LocalModel":
    from caltrop_core.engines.local.model import LocalModel

    if (checkpoint, precision) not in _loaded:
        unload()
        _loaded[checkpoint, precision] = LocalModel(checkpoint, precision)
    return _loaded[checkpoint, precision]


def vllm_model(checkpoint: Checkpoint, precision: Precision, *, gpus: int, rank: int) -> "VllmModel":
    from caltrop_core.engines.vllm.model import VllmModel

    engine = _served.get((checkpoint, precision))
    if not (engine and engine.process.is_open and engine.rank >= rank):
        unload()
        engine = _served[checkpoint, precision] = VllmModel(checkpoint, precision, gpus=gpus, rank=rank)
    return engine


def stop_vllm() -> None:
    while _served:
        _served.popitem()[1].process.close()


def unload(*, sparing: Checkpoint | None = None) -> None:
    """On a CPU, a spared base model stays loaded for the adapters to come. A GPU is always left empty."""
    from caltrop_core.models.loading import device, free_memory

    stop_vllm()
    if device() != "cpu" or any(checkpoint != sparing for checkpoint, _ in _loaded):
        _loaded.clear()
        free_memory()
