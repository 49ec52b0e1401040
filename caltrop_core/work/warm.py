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


def unload() -> None:
    from caltrop_core.models.loading import free_memory

    _loaded.clear()
    free_memory()
