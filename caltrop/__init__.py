"""Plant a reasoning habit in a model, and measure what it does to those who distil it.

    results = caltrop.run(study)     # a path, a dictionary or a caltrop.Study
    results.table("detection")       # a pyarrow.Table

Importing this loads neither PyTorch, Ray, Prefect nor LiteLLM.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from caltrop.calls import audit, open, plan, run
    from caltrop.results import Results
    from caltrop_core.audit import AuditRequest, forecast, verify
    from caltrop_core.errors import CaltropError, InputError
    from caltrop_core.habits.habit import load_habit
    from caltrop_core.keys import new_key, seal_key
    from caltrop_core.store import Store
    from caltrop_core.study.settings import Study

__all__ = [
    "AuditRequest",
    "CaltropError",
    "InputError",
    "Results",
    "Store",
    "Study",
    "audit",
    "forecast",
    "load_habit",
    "new_key",
    "open",
    "plan",
    "run",
    "seal_key",
    "verify",
]
# Each is imported when it is first used, so that a quick command stays quick.
_HOMES = {
    "caltrop.calls": ["audit", "open", "plan", "run"],
    "caltrop.results": ["Results"],
    "caltrop_core.audit": ["AuditRequest", "forecast", "verify"],
    "caltrop_core.errors": ["CaltropError", "InputError"],
    "caltrop_core.habits.habit": ["load_habit"],
    "caltrop_core.keys": ["new_key", "seal_key"],
    "caltrop_core.store": ["Store"],
    "caltrop_core.study.settings": ["Study"],
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if home := next((module for module, names in _HOMES.items() if name in names), None):
            return getattr(import_module(home), name)
        raise AttributeError(f"caltrop has no attribute {name!r}. It has: {', '.join(__all__)}")
