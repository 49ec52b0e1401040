"""JSON and JSON Lines, through `json`: a columnar reader would force one type on each field."""

import json
import re
from collections import Counter
from typing import Any, TextIO

from caltrop_core.readers import rows
from caltrop_core.readers.rows import EMPTY_ROW, Fault, Numbered, Row
from caltrop_core.readers.text import check_text, lines

_WRAPPERS = ("data", "rows", "records", "items", "examples", "prompts", "questions", "answers", "results")
_SPACE = re.compile(r"[\s\ufeff]*")


def json_line_rows(text: TextIO) -> Numbered:
    for number, line in enumerate(lines(text), 1):
        if not (line := line.strip()):
            yield number, EMPTY_ROW
            continue
        if number == 1 and (line.startswith("[") or line == "{"):
            text.seek(0)
            yield from json_rows(text)
            return
        value, end = _parse(line, 0, number)
        if end < len(line):
            raise Fault("there is more after the row's end. Put one JSON object on each line.", number=number)
        yield number, _row(value, number)


def json_rows(text: TextIO) -> Numbered:
    """Takes an array of rows, rows one after another, or an object that holds the array."""
    whole = text.read()
    check_text(whole, first_line=1)
    cursor = _Cursor(whole)
    if wrapper := _wrapper(whole):
        yield from _wrapped(cursor, wrapper)
    while not cursor.ended:
        if cursor.take("["):
            yield from _array(cursor)
        else:
            yield cursor.row()


class _Cursor:
    """Steps between the values that `json` parses, to give each row its line."""

    def __init__(self, text: str) -> None:
        self.text, self.at, self.line = text, 0, 1
        self._move(0)

    def _move(self, to: int) -> None:
        space = _SPACE.match(self.text, to)
        end = space.end() if space else to
        self.line += self.text.count("\n", self.at, end)
        self.at = end

    @property
    def ended(self) -> bool:
        return self.at == len(self.text)

    def take(self, mark: str) -> bool:
        if found := self.text.startswith(mark, self.at):
            self._move(self.at + 1)
        return found

    def value(self) -> Any:
        value, end = _parse(self.text, self.at, self.line)
        self._move(end)
        return value

    def row(self) -> tuple[int, Row | str]:
        line, start = self.line, self.at
        value = self.value()
        rows.check_length(self.at - start, line)
        return line, _row(value, line)


def _array(cursor: _Cursor) -> Numbered:
    while not cursor.take("]"):
        yield cursor.row()
        if not cursor.take(",") and not cursor.text.startswith("]", cursor.at):
            cause = "the file ends before its closing ']'" if cursor.ended else "expecting ',' or ']'"
            raise Fault(f"not valid JSON: {cause}. Correct it, or export it again.", number=cursor.line)


def _wrapper(text: str) -> str | None:
    """The key under which the file's only object holds the rows."""
    cursor = _Cursor(text)
    if not text.startswith("{", cursor.at):
        return None
    value = cursor.value()
    keys = [key for key in _WRAPPERS if cursor.ended and isinstance(value.get(key), list)]
    if len(keys) > 1:
        raise Fault(f"both '{keys[0]}' and '{keys[1]}' could hold the rows. Keep one.", number=1)
    return keys[0] if keys else None


def _wrapped(cursor: _Cursor, wrapper: str) -> Numbered:
    while cursor.take("{") or cursor.take(","):
        key = cursor.value()
        cursor.take(":")
        if key == wrapper and cursor.take("["):
            yield from _array(cursor)
        else:
            cursor.value()
    cursor.take("}")


def _object(pairs: list[tuple[str, Any]]) -> Row:
    row = dict(pairs)
    if len(row) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Fault(f"the key {key[:40]!r} appears twice in one object. Keep one.")
    return row


_DECODER = json.JSONDecoder(object_pairs_hook=_object)


def _parse(text: str, start: int, line: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}. Correct the row."
        line += text.count("\n", start, error.pos)
    except ValueError:
        cause = "a number has more digits than Python reads. Put it in quotes."
    except RecursionError:
        cause = rows.TOO_DEEP
    except Fault as fault:
        cause = str(fault)
    raise Fault(cause, number=line)


def _row(value: object, number: int) -> Row | str:
    if isinstance(value, str):
        return {"text": value}
    if value is None or value == {}:
        return EMPTY_ROW
    if not isinstance(value, dict):
        raise Fault('a row must be a string, or an object like {"prompt": "..."}.', number=number)
    rows.check_depth(value, number)
    return value
