"""The store's schema, and every metric, as SQL."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

_HERE = Path(__file__).parent


def _read(folder: str) -> dict[str, str]:
    return {path.stem: path.read_text(encoding="utf-8") for path in sorted((_HERE / folder).glob("*.sql"))}


def migrations() -> list[str]:
    """Running the first n gives a store of format n."""
    return list(_read("schema").values())


def macros() -> list[str]:
    return list(_read("macros").values())


def definitions() -> list[str]:
    """Statements that create every macro and view, each after those that it reads."""
    views = _read("views")
    reads = {
        name: sorted(views.keys() & re.findall(r"\b(?:FROM|JOIN)\s+(\w+)", select))
        for name, select in views.items()
    }
    ordered = TopologicalSorter(reads).static_order()
    return [
        *macros(),
        *(f"CREATE OR REPLACE VIEW {name} AS\n{views[name]}" for name in ordered),
    ]
