"""Lays text and rows out in a width. Lines break only at spaces, so every name can be copied whole."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len

GAP = "  "
# A record's fields start at multiples of about this many columns.
_SLOT = 26


def wrapped(text: str, width: int) -> Iterator[str]:
    """A line that goes on keeps its indentation. A word that is wider than `width` has a line to itself."""
    for paragraph in text.expandtabs(4).split("\n"):
        line, *words = re.findall(r" *[^ ]+", paragraph) or [""]
        lead = re.match(r" *(- )?", paragraph)
        indent, used = " " * min(lead.end() if lead else 0, width // 2), cell_len(line)
        for word in words:
            if used + cell_len(word) > width:
                yield line
                line, word = indent, word.lstrip(" ")
                used = len(indent)
            line, used = line + word, used + cell_len(word)
        yield line


def _width_of(cell: str) -> int:
    return max(map(cell_len, cell.split("\n")))


def _padded(text: str, width: int, *, right: bool = False) -> str:
    room = " " * (width - cell_len(text))
    return room + text if right else text + room


def table(
    names: Sequence[str], rows: Sequence[Sequence[str]], right: Sequence[bool], width: int
) -> list[str]:
    """Empty if it would not fit."""
    widths = [max(map(_width_of, column)) for column in zip(names, *rows, strict=True)]
    if sum(widths) + len(GAP) * (len(widths) - 1) > width:
        return []
    return [
        GAP.join(_padded(c, w, right=r) for c, w, r in zip(cells, widths, right, strict=True)).rstrip()
        for row in (names, ["-" * each for each in widths], *rows)
        for cells in zip_longest(*(cell.split("\n") for cell in row), fillvalue="")
    ]


def record(fields: Iterable[tuple[str, str]], width: int) -> Iterator[str]:
    """Short fields share a line, and empty ones are left out."""
    slot, line = width // max(1, width // _SLOT), ""
    for name, value in fields:
        if not value:
            continue
        field, start = f"{name}: {value}", -(-(cell_len(line) + len(GAP)) // slot) * slot
        if line and "\n" not in field and start + cell_len(field) <= width:
            line = _padded(line, start) + field
            continue
        yield from filter(None, [line])
        line = field
        if "\n" in field or cell_len(field) > width:
            line = ""
            # Indented, so that no line of a value can pass for a field.
            yield f"{name}:"
            yield from (f"{GAP}{part}".rstrip() for part in wrapped(value, width - len(GAP)))
    yield from filter(None, [line])


def fitted(
    names: Sequence[str], rows: Sequence[Sequence[str]], right: Sequence[bool], width: int
) -> list[str]:
    """A table if that fits. If not, what all rows share is said once, and the rest is a table or records."""
    if lines := table(names, rows, right, width):
        return lines
    if not rows:
        return [*wrapped(f"No rows. The columns are {', '.join(names)}.", width)]
    varied = [place for place in range(len(names)) if len({row[place] for row in rows}) > 1]
    if varied:
        shared = [(name, rows[0][place]) for place, name in enumerate(names) if place not in varied]
        if common := [GAP + line for line in record(shared, width - len(GAP))]:
            lines += ["In every row:", *common]
        if empty := [name for name, value in shared if not value]:
            lines += wrapped(f"Empty in every row: {', '.join(empty)}", width)
        lines += [""] * bool(lines)
        names, *rows = ([row[place] for place in varied] for row in (names, *rows))
        if rest := table(names, rows, [right[place] for place in varied], width):
            return lines + rest
    for number, row in enumerate(rows, 1):
        lines += [f"-- {number} of {len(rows)} ".ljust(min(width, 80), "-")] * (len(rows) > 1)
        lines += record(zip(names, row, strict=True), width)
    return lines
