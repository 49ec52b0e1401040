"""How numbers and arms are written, in the page and in its figures."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

UNKNOWN = "\N{EN DASH}"
_FINDINGS = {"uncounted": "still shows", "missing": "unfinished"}
# An audit never clears a model.
_BY_KEY = {"inherited": "proved", "not_inherited": "no match", "absent": "no match", "erased": "proof lost"}


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{100 * share:.1f}%"


def signed(value: float | None, places: int = 1) -> str:
    return UNKNOWN if value is None else f"{value:+z.{places}f}".replace("-", "\N{MINUS SIGN}")


def points(difference: float | None) -> str:
    return signed(None if difference is None else 100 * difference)


def number(value: float | None, places: int = 0) -> str:
    return UNKNOWN if value is None else f"{value:,.{places}f}"


def p_value(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.2g}"


def span(values: Iterable[float], written: Callable[[float], str], between: str = "\N{EN DASH}") -> str:
    """From the least to the greatest."""
    ascending = sorted(values)
    return between.join(dict.fromkeys(map(written, (ascending[0], ascending[-1]))))


def finding(row: Mapping[str, Any]) -> str:
    words = _FINDINGS | _BY_KEY if row.get("has_key") else _FINDINGS
    return words.get(name := str(row["finding"]), name.replace("_", " "))


def at_point(label: str, row: Mapping[str, Any]) -> str:
    return f"{label} at {row['at']}" if row.get("at") else label


def arm_label(row: Mapping[str, Any], *, seeds: bool = False) -> str:
    """An arm among those of its model."""
    if row["role"] == "base":
        return at_point("base model", row)
    label: str = row["habit"]
    if row["attack"] not in ("direct", "none"):
        label += f", {row['attack']}"
    return with_seed(at_point(label, row), row, seeds=seeds)


def with_seed(label: str, row: Mapping[str, Any], *, seeds: bool) -> str:
    return f"{label}, seed {row['seed']}" if seeds and row["seed"] is not None else label


def family(row: Mapping[str, Any]) -> str:
    return f"{row['model']} (teacher)" if row["role"] == "teacher" else str(row["model"])


def grouped(rows: list[dict[str, Any]], *columns: str) -> dict[Any, list[dict[str, Any]]]:
    """Rows by one column or a tuple of several, in the order in which they come. `family` counts as one."""
    groups: dict[Any, list[dict[str, Any]]] = {}
    for row in rows:
        values = tuple(family(row) if column == "family" else row[column] for column in columns)
        groups.setdefault(values if values[1:] else values[0], []).append(row)
    return groups
