"""Finds engines by name."""

from caltrop_core.engines.api.engine import ApiEngine
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Engine
from caltrop_core.engines.file import FileEngine
from caltrop_core.engines.local.engine import LocalEngine
from caltrop_core.engines.replay import ReplayEngine
from caltrop_core.engines.vllm.engine import VllmEngine
from caltrop_core.plugins import find_class

BUILTIN_ENGINES: dict[str, type[Engine]] = {
    "local": LocalEngine,
    "vllm": VllmEngine,
    "api": ApiEngine,
    "file": FileEngine,
    "replay": ReplayEngine,
}


def engine_named(name: str) -> type[Engine]:
    return find_class("caltrop.engines", name, BUILTIN_ENGINES, Engine)


def engine_for(model: Model) -> Engine:
    """One that loads weights still lacks its checkpoint."""
    return engine_named(model.engine)(model)
