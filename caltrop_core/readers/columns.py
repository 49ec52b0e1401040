"""Which column holds which field, and a cell's value as text."""

import math
import re
from datetime import date
from decimal import Decimal
from functools import lru_cache
from uuid import UUID

from caltrop_core.readers.rows import Fault, Row
from caltrop_core.settings import Settings


class Columns(Settings):
    """Column names, for files whose own are unusual or ambiguous."""

    prompt: str | None = None
    response: str | None = None
    model: str | None = None
    task_id: str | None = None
    library: str | None = None


# For each field, its usual names from best to worst. Two names of one rank in a row are ambiguous.
USUAL_NAMES = {
    "prompt": (
        "prompt",
        "messages conversations conversation",
        "instruction question query problem",
        "prompts turns body request",
        "input",
        "text",
    ),
    "response": ("response", "completion output answer reply", "solution generation choices"),
    "model": ("model", "model_name model_id generator"),
    "task_id": ("task_id", "custom_id", "problem_id question_id"),
    "library": ("library",),
    "kind": ("kind",),
    "latest_version": ("latest_version",),
    "as_of": ("as_of",),
    "input": ("input", "context"),
    "truncated": ("truncated",),
    "finish_reason": ("finish_reason", "stop_reason", "status"),
}
_SEPARATORS = re.compile(r"[\s_\-\ufeff\u200b]+")
_SURROGATE = re.compile("[\ud800-\udfff]")


def fold(name: str) -> str:
    """`Task ID`, `task_id` and `taskId` are one name."""
    return _SEPARATORS.sub("", name).casefold()


def header_names(columns: Columns) -> set[str]:
    usual = [name for ranks in USUAL_NAMES.values() for rank in ranks for name in rank.split()]
    return {fold(name) for name in (*usual, *columns.model_dump(exclude_none=True).values())}


class Fields:
    """One row's cells by field. A field is looked for only when asked for, so an unused one is no fault."""

    def __init__(self, row: Row, columns: Columns) -> None:
        self.row = row
        self._columns = columns
        self._found = _found_in(tuple(row), columns)

    def column(self, field: str) -> str | None:
        if field not in self._found:
            self._found[field] = self._find(field)
        return self._found[field]

    def value(self, field: str) -> object:
        column = self.column(field)
        return None if column is None else self.row[column]

    def label(self, field: str) -> str | None:
        """A short value such as a name or an id, or None where it is blank or absent."""
        value = self.value(field)
        if value is None:
            return None
        if isinstance(value, float) and math.isfinite(value):
            if field == "latest_version":
                raise Fault(f"the version {value} is a number, so 1.10 would read as 1.1. Put it in quotes.")
            # pandas writes whole numbers as floats once a column has a gap.
            value = int(value) if value.is_integer() else value
        return as_text(value, field).strip() or None

    def missing(self, field: str, wanted: str | None = None) -> Fault:
        present = ", ".join(repr(name[:40]) for name in list(self.row)[:12])
        which = f"column {wanted!r} for the {field}" if wanted else f"{field} column"
        return Fault(f"no {which} among {present}. Name the right one in the setting `columns.{field}`.")

    def _find(self, field: str) -> str | None:
        named = self._columns.model_dump(exclude_none=True)
        if (wanted := named.get(field)) in self.row:
            return str(wanted)
        taken = {fold(name) for other, name in named.items() if other != field}
        ranks = [[wanted]] if wanted else [rank.split() for rank in USUAL_NAMES[field]]
        for rank in ranks:
            names = {fold(name) for name in rank} - (set() if wanted else taken)
            matches = [column for column in self.row if fold(column) in names]
            if len(matches) > 1:
                fix = f"Name one in the setting `columns.{field}`" if field in _NAMEABLE else "Rename one"
                raise Fault(f"both {matches[0]!r} and {matches[1]!r} could be the {field}. {fix}.")
            if matches:
                return matches[0]
        if wanted:
            raise self.missing(field, wanted)
        return None


_NAMEABLE = frozenset(Columns.model_fields)


@lru_cache(maxsize=256)
def _found_in(names: tuple[str, ...], columns: Columns) -> dict[str, str | None]:
    """Rows with the same column names share what has been found in them."""
    return {}


def as_text(value: object, field: str) -> str:
    if isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise Fault(f"the {field} holds half of a character (a lone \\ud800-\\udfff escape). Remove it.")
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, int | float | Decimal | date | UUID) and not isinstance(value, bool):
        return str(value)
    raise Fault(f"the {field} is a {type(value).__name__}, not text. Correct it, or name another column.")
