"""Which column holds which field, and a cell's value as text."""

import math
import re
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any
from uuid import UUID

from pydantic import Field

from caltrop_core.readers.rows import Fault, Row
from caltrop_core.settings import Settings


class Columns(Settings):
    """Column names, for files whose own are unusual or ambiguous."""

    prompt: str | None = Field(default=None, description="The column of prompts.")
    response: str | None = Field(default=None, description="The column of answers.")
    model: str | None = Field(default=None, description="The column that names who answered.")
    task_id: str | None = Field(default=None, description="The column of a benchmark's task ids.")
    library: str | None = Field(default=None, description="The column that names a prompt's library.")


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
    "response": (
        "response",
        "completion output answer reply generation generations responses generated_text prediction"
        " model_output model_response model_answer",
        "solution",
    ),
    "conversation": ("messages", "conversations", "conversation"),
    # Taken only where it holds an API's request.
    "request": ("proxy_server_request", "model_input", "contents", "params"),
    "model": ("model", "model_name model_id generator"),
    "task_id": ("task_id", "custom_id", "problem_id question_id", "record_id"),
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


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """`Task ID`, `task_id` and `taskId` are one name."""
    return _SEPARATORS.sub("", name).casefold()


def folded(node: Row) -> Row:
    """An object by folded names, without the nulls that SDKs and Parquet write for what is absent."""
    return {fold(str(name)): value for name, value in node.items() if value is not None}


def first(node: Row, *names: str) -> Any:
    for name in names:
        if name in node:
            return node[name]
    return None


def header_names(columns: Columns) -> set[str]:
    groups = [ranks for field, ranks in USUAL_NAMES.items() if field != "request"]
    usual = ["choices", *(name for ranks in groups for rank in ranks for name in rank.split())]
    return {fold(name) for name in (*usual, *columns.model_dump(exclude_none=True).values())}


class Fields:
    """A row's cells by field. A field is looked for only when asked for, so an unused one is no fault."""

    def __init__(self, columns: Columns) -> None:
        self.named: dict[str, str] = columns.model_dump(exclude_none=True)
        # Rows with the same column names share what has been found in them.
        self._found_in = lru_cache(maxsize=256)(lambda names: dict[str, str | None]())

    def move_to(self, row: Row) -> None:
        self.row, self._found = row, self._found_in(tuple(row))

    def others(self) -> Row:
        """The folded row, without the columns that the user gave a meaning."""
        node = folded(self.row)
        for name in self.named.values():
            node.pop(fold(name), None)
        return node

    def column(self, field: str) -> str | None:
        if field not in self._found:
            self._found[field] = self._find(field)
        return self._found[field]

    def value(self, field: str) -> Any:
        column = self._found[field] if field in self._found else self.column(field)
        return None if column is None else self.row[column]

    def label(self, field: str) -> str | None:
        """A short value such as a name or an id, or None where it is blank or absent."""
        if (value := self.value(field)) is None or not (text := as_text(value, field).strip()):
            return None
        if field == "latest_version" and isinstance(value, float | Decimal | date):
            raise Fault(
                f"the version {text} is a number or date, so 1.10 would read as 1.1. Save it as text."
            )
        # pandas writes whole numbers as floats once a column has a gap.
        return str(int(value)) if isinstance(value, float) and value.is_integer() else text

    def missing(self, field: str, wanted: str | None = None) -> Fault:
        present = ", ".join(repr(name[:40]) for name in list(self.row)[:12])
        which = f"column {wanted!r} for the {field}" if wanted else f"{field} column"
        return Fault(f"no {which} among {present}. Name the right one in the setting `columns.{field}`.")

    def _find(self, field: str) -> str | None:
        if (wanted := self.named.get(field)) in self.row:
            return str(wanted)
        taken = {fold(name) for other, name in self.named.items() if other != field}
        ranks = [[wanted]] if wanted else [rank.split() for rank in USUAL_NAMES[field]]
        for rank in ranks:
            names = {fold(name) for name in rank} - (set() if wanted else taken)
            matches = [column for column in self.row if fold(column) in names]
            if len(matches) > 1:
                nameable = field in Columns.model_fields
                fix = f"Name one in the setting `columns.{field}`" if nameable else "Rename one"
                raise Fault(f"both {matches[0]!r} and {matches[1]!r} could be the {field}. {fix}.")
            if matches:
                return matches[0]
        if wanted:
            raise self.missing(field, wanted)
        return None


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
