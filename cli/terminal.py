"""Prints results. Text from users and models stays text: no markup, control code or formula gets through."""

import csv
import dataclasses
import json
import math
import re
import sys
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def harmless(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def say(text: str = "") -> None:
    print(harmless(text))


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return _plain(dataclasses.asdict(value))
    if isinstance(value, dict):
        return {str(name): _plain(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value


def print_json(value: Any) -> None:
    print(json.dumps(_plain(value), default=str))


def print_csv(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = harmless(value) if sys.stdout.isatty() else value
        return f"'{text}" if _FORMULA.match(value) else text

    csv.writer(sys.stdout).writerows(map(cell, row) for row in (names, *rows))


def print_table(names: Sequence[str], rows: Sequence[Sequence[Any]], *, title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, title=title and Text(title), title_justify="left", pad_edge=False)
    for name in names:
        table.add_column(Text(harmless(name)), overflow="fold")
    for row in rows:
        cells = (
            "" if v is None else f"{v:.4g}" if isinstance(v, float) and abs(v) < 1e4 else str(v) for v in row
        )
        table.add_row(*(Text(harmless(cell)) for cell in cells))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def print_rows(rows: Sequence[dict[str, Any]], *, title: str | None = None) -> None:
    if rows:
        print_table(list(rows[0]), [list(row.values()) for row in rows], title=title)
