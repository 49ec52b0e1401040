"""Keeps the last local model loaded, so that a worker's next unit need not load it again."""

from typing import TYPE_CHECKING

from caltrop_core.engines.config import Precision
from caltrop_core.models.checkpoint import Checkpoint

if TYPE_CHECKING:
    from caltrop_core.engines.local.engine import LocalEngine
    from caltrop_core.engines.vllm.engine import VllmEngine

_loaded: dict[tuple[Checkpoint, Precision], "LocalEngine"] = {}
_served: dict[tuple[Checkpoint, Precision], "VllmEngine"] = {}


def local_engine(checkpoint: Checkpoint, precision: Precision) -> "LocalEngine":
    from caltrop_core.engines.local.engine import LocalEngine

    if (checkpoint, precision) not in _loaded:
        unload()
        _loaded[checkpoint, precision] = LocalEngine(checkpoint, precision)
    return _loaded[checkpoint, precision]


def vllm_engine(checkpoint: Checkpoint, precision: Precision, *, gpus: int, rank: int) -> "VllmEngine":
    from caltrop_core.engines.vllm.engine import VllmEngine

    engine = _served.get((checkpoint, precision))
    if not (engine and engine.process.is_open and engine.rank >= rank):
        unload()
        engine = _served[checkpoint, precision] = VllmEngine(checkpoint, precision, gpus=gpus, rank=rank)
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
