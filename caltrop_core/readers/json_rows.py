"""JSON and JSON Lines, through `json`: a columnar reader would force one type on each field."""

import json
import re
from collections import Counter
from typing import Any, TextIO

from caltrop_core.readers import rows
from caltrop_core.readers.rows import EMPTY_ROW, Fault, Numbered, Row
from caltrop_core.readers.text import check_text, lines

_WRAPPERS = ("data", "rows", "records", "items", "examples", "prompts", "questions", "answers", "results")
_NOT_SPACE = re.compile(r"[^\s\ufeff]")


def json_line_rows(text: TextIO) -> Numbered:
    for number, line in enumerate(lines(text), 1):
        value, end = _parse(line, 0, number) if (line := line.strip()) else (None, 0)
        if end < len(line):
            raise Fault("there is more after the row's end. Put one JSON object on each line.", number)
        if line.count("{") + line.count("[") > rows.MAX_DEPTH and isinstance(value, dict):
            rows.check_depth(value, number)
        yield number, _row(value, number, "line")


def json_rows(text: TextIO) -> Numbered:
    """Takes an array of rows, rows one after another, or an object that holds the array."""
    text.seek(0)
    check_text(whole := text.read(), 1)
    values, end = [], 0
    while start := _NOT_SPACE.search(whole, end):
        value, end = _parse(whole, start.start(), None)
        values.append(value)
    if len(values) == 1 and isinstance(values[0], dict):
        names = [name for name in _WRAPPERS if isinstance(values[0].get(name), list)]
        if len(names) > 1:
            raise Fault(f"both '{names[0]}' and '{names[1]}' could hold the rows. Keep one.")
        values = [values[0][name] for name in names] or values
    for number, value in enumerate((v for one in values for v in (one if type(one) is list else [one])), 1):
        if isinstance(row := _row(value, number, "row"), dict):
            rows.check_depth(row, number, "row")
            rows.check_length(len(str(row)) if end > rows.MAX_ROW_LENGTH else 0, number, "row")
        yield number, row


def _object(pairs: list[tuple[str, Any]]) -> Row:
    if len(row := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Fault(f"the key {key[:40]!r} appears twice in one object. Keep one.")
    return row


_DECODER = json.JSONDecoder(object_pairs_hook=_object)


def _parse(text: str, start: int, line: int | None) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        what = error.msg.removesuffix(" at") if error.pos < len(text) else "it ends too soon"
        cause, line = f"not valid JSON: {what} at column {error.colno}. Correct it.", line or error.lineno
    except ValueError:
        cause = "a number has more digits than Python reads. Put it in quotes."
    except (RecursionError, Fault) as error:
        cause = str(error) if isinstance(error, Fault) else rows.TOO_DEEP
    raise Fault(cause, line)


def _row(value: object, number: int, unit: str) -> Row | str:
    if isinstance(value, str):
        return {"text": value}
    if value is not None and not isinstance(value, dict):
        raise Fault('a row must be a string, or an object like {"prompt": "..."}.', number, unit)
    return value or EMPTY_ROW
