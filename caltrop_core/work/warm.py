"""Keeps the last local model loaded, so that a worker's next unit need not load it again."""

from typing import TYPE_CHECKING

from caltrop_core.engines.config import Precision
from caltrop_core.models.checkpoint import Checkpoint

if TYPE_CHECKING:
    from caltrop_core.engines.local.engine import LocalEngine

_loaded: dict[tuple[Checkpoint, Precision], "LocalEngine"] = {}


def local_engine(checkpoint: Checkpoint, precision: Precision) -> "LocalEngine":
    from caltrop_core.engines.local.engine import LocalEngine

    if (checkpoint, precision) not in _loaded:
        unload()
        _loaded[checkpoint, precision] = LocalEngine(checkpoint, precision)
    return _loaded[checkpoint, precision]


def unload(*, sparing: Checkpoint | None = None) -> None:
    """On a CPU, a spared base model stays loaded for the adapters to come. A GPU is always left empty."""
    from caltrop_core.models.loading import device, free_memory

    if device() != "cpu" or any(checkpoint != sparing for checkpoint, _ in _loaded):
        _loaded.clear()
        free_memory()
