"""Plant a reasoning habit in a model, and measure what it does to those who distil it.

    results = caltrop.run(study)     # a path, a dictionary or a caltrop.Study
    results.table("detection")       # a pyarrow.Table

Importing this loads neither PyTorch, Ray, Prefect nor LiteLLM.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from caltrop.calls import audit, compare, discover, export_habit, export_student, open, plan, run
    from caltrop.results import Results
    from caltrop_core.audit import AuditRequest, forecast, verify
    from caltrop_core.designing.design import design
    from caltrop_core.errors import CaltropError, InputError
    from caltrop_core.habits.habit import load_habit
    from caltrop_core.keys import (
        commit_customers,
        export_key,
        list_keys,
        new_key,
        new_key_set,
        rotate_customer,
        rotate_key,
        seal_key,
        show_key,
    )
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
    "commit_customers",
    "compare",
    "design",
    "discover",
    "export_habit",
    "export_key",
    "export_student",
    "forecast",
    "list_keys",
    "load_habit",
    "new_key",
    "new_key_set",
    "open",
    "plan",
    "rotate_customer",
    "rotate_key",
    "run",
    "seal_key",
    "show_key",
    "verify",
]
# Each is imported when it is first used, so that a quick command stays quick.
_HOMES = {
    "caltrop.calls": [
        "audit",
        "compare",
        "discover",
        "export_habit",
        "export_student",
        "open",
        "plan",
        "run",
    ],
    "caltrop.results": ["Results"],
    "caltrop_core.audit": ["AuditRequest", "forecast", "verify"],
    "caltrop_core.designing.design": ["design"],
    "caltrop_core.errors": ["CaltropError", "InputError"],
    "caltrop_core.habits.habit": ["load_habit"],
    "caltrop_core.keys": [
        "commit_customers",
        "export_key",
        "list_keys",
        "new_key",
        "new_key_set",
        "rotate_customer",
        "rotate_key",
        "seal_key",
        "show_key",
    ],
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
