"""What every format yields, and the limits that all formats share."""

from collections.abc import Iterator
from typing import Any, TypeAlias

MAX_FILE_BYTES = 2 * 1024**3
MAX_ROWS = 10_000_000
MAX_ROW_LENGTH = 16_000_000
MAX_DEPTH = 64

Row: TypeAlias = dict[str, Any]
# A line or row number, with the row or the reason why there is none.
Numbered: TypeAlias = Iterator[tuple[int, Row | str]]

EMPTY_ROW = "empty row"
TOO_DEEP = f"values are nested more than {MAX_DEPTH} levels deep, the limit. Flatten the row."


class Fault(Exception):
    """A cause and its fix. Whoever knows the source adds its name."""

    def __init__(self, cause: str, number: int | None = None, unit: str = "line") -> None:
        super().__init__(cause)
        self.place = f", {unit} {number}" if number else ""


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise Fault(f"it holds over {MAX_FILE_BYTES:,} bytes when unpacked, the limit. Use a part of it.")


def check_count(count: int) -> None:
    if count > MAX_ROWS:
        raise Fault(f"it holds over {MAX_ROWS:,} rows, the limit. Use a part of it.")


def check_length(length: int, number: int, unit: str = "line") -> None:
    if length > MAX_ROW_LENGTH:
        raise Fault(f"the row is over {MAX_ROW_LENGTH:,} characters long, the limit. Cut it.", number, unit)


def check_depth(row: Row, number: int, unit: str = "line") -> None:
    level: list[Any] = [row]
    for _ in range(MAX_DEPTH):
        children = (node.values() if isinstance(node, dict) else node for node in level)
        if not (level := [child for group in children for child in group if isinstance(child, dict | list)]):
            return
    raise Fault(TOO_DEEP, number, unit)


def summary(error: Exception) -> str:
    return " ".join(str(error).split())[:300].rstrip(".")
