"""Prints results in the terminal's width, or in a format. Users' and models' text stays text."""

import csv
import dataclasses
import json
import math
import os
import shutil
import sys
from collections.abc import Sequence
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import Any

from caltrop_cli import layout
from caltrop_core.errors import InputError
from caltrop_core.text.escaping import as_spreadsheet_text, harmless, latex_table, markdown_table


class Format(StrEnum):
    TABLE = "table"
    MARKDOWN = "markdown"
    LATEX = "latex"
    CSV = "csv"
    JSON = "json"


def chosen_format(named: Format | None, **flags: bool) -> Format:
    """`flags` are the options that are short for a format."""
    chosen = {*filter(None, [named]), *(Format(name) for name, is_set in flags.items() if is_set)}
    if len(chosen) > 1:
        raise InputError(f"Choose one format, not {' and '.join(sorted(chosen))}.")
    return chosen.pop() if chosen else Format.TABLE


def width() -> int:
    """COLUMNS, or the terminal's width, or 80."""
    return shutil.get_terminal_size().columns


def say(text: str = "") -> None:
    print(*layout.wrapped(harmless(text), width()), sep="\n")


def say_verbatim(text: str) -> None:
    """For what the user will copy: a command, or a prompt."""
    print(harmless(text))


def warn(text: str) -> None:
    """To standard error. In a log, a message keeps its one line, so that it can be searched for."""
    text, is_shown = harmless(text), sys.stderr.isatty() or "COLUMNS" in os.environ
    print("\n".join(layout.wrapped(text, width())) if is_shown else text, file=sys.stderr)


def nearby(path: str | Path) -> Path:
    """The short way to a file under the working folder."""
    path = Path(path)
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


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


def _for_spreadsheet(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = as_spreadsheet_text(value)
    return harmless(text) if sys.stdout.isatty() else text


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
    return "" if value is None else harmless(str(value)).expandtabs(4)


def print_table(
    names: Sequence[str],
    rows: Sequence[Sequence[Any]],
    *,
    title: str | None = None,
    form: Format = Format.TABLE,
) -> None:
    if form == Format.JSON:
        return print_json([dict(zip(names, row, strict=True)) for row in rows])
    if form == Format.CSV:
        return csv.writer(sys.stdout).writerows(map(_for_spreadsheet, row) for row in (names, *rows))
    right = [
        all(type(row[place]) in (int, float, Decimal) for row in rows if row[place] is not None)
        for place in range(len(names))
    ]
    head, *body = ([*map(_shown, row)] for row in (names, *rows))
    if form != Format.TABLE:
        return print((markdown_table if form == Format.MARKDOWN else latex_table)(head, body, right))
    if title:
        say(f"\n{title}")
    return print(*layout.fitted(head, body, right, width()), sep="\n")


def print_rows(rows: Sequence[dict[str, Any]], *, title: str | None = None) -> None:
    if rows:
        print_table(list(rows[0]), [list(row.values()) for row in rows], title=title)
