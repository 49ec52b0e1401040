"""How numbers and arms are written, in the page and in its figures."""

from collections.abc import Mapping
from typing import Any

UNKNOWN = "\N{EN DASH}"


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{100 * share:.1f}%"


def signed(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:+z.1f}".replace("-", "\N{MINUS SIGN}")


def points(difference: float | None) -> str:
    return signed(None if difference is None else 100 * difference)


def number(value: float | None, places: int = 0) -> str:
    return UNKNOWN if value is None else f"{value:,.{places}f}"


def p_value(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.2g}"


def arm_label(row: Mapping[str, Any], *, seeds: bool = False) -> str:
    """An arm among those of its model."""
    if row["role"] == "base":
        return "base model"
    label: str = row["habit"]
    if row["attack"] not in ("direct", "none"):
        label += f", {row['attack']}"
    return with_seed(label, row, seeds=seeds)


def with_seed(label: str, row: Mapping[str, Any], *, seeds: bool) -> str:
    return f"{label}, seed {row['seed']}" if seeds and row["seed"] is not None else label


def family(row: Mapping[str, Any]) -> str:
    return f"{row['model']} (teacher)" if row["role"] == "teacher" else str(row["model"])


def grouped(rows: list[dict[str, Any]], key: str) -> dict[str, list[dict[str, Any]]]:
    """Rows by a column, or by `family`, in the order in which they come."""
    groups: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        groups.setdefault(family(row) if key == "family" else row[key], []).append(row)
    return groups
