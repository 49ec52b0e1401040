"""CSV and TSV, through `csv`, which numbers lines and refuses a quote that never closes."""

import csv
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import TextIO

from caltrop_core.readers import rows
from caltrop_core.readers.columns import fold
from caltrop_core.readers.rows import EMPTY_ROW, Fault, Numbered
from caltrop_core.readers.text import lines

HEADER_WITHIN_LINES = 50
# Text that reaches the parser never holds this.
_NO_DELIMITER = "\0"


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    cells: list[str]

    @property
    def spaced(self) -> bool:
        """Typed as `a, b, c`: the space then belongs to the delimiter, not to the value."""
        first, *rest = self.cells
        return bool(rest) and first == first.strip() and all(cell == " " + cell.strip() for cell in rest)


def delimited_rows(text: TextIO, *, delimiters: str, known: Collection[str]) -> Numbered:
    """`delimiters` has the likeliest first; `known` holds folded names that mark the header."""
    csv.field_size_limit(max(csv.field_size_limit(), rows.MAX_ROW_LENGTH))
    header = _find_header(list(islice(lines(text), HEADER_WITHIN_LINES)), delimiters, known)
    text.seek(0)
    rest = lines(text)
    for number, line in enumerate(islice(rest, header.line - 1), 1):
        yield number, "title" if line.strip(f' \n"{delimiters}') else EMPTY_ROW
    table = _cells(rest, header)
    _, heading = next(table, (0, []))
    names = _names(heading, header.line)
    for number, cells in table:
        # In a single column, a quoted empty cell is a value and a blank line is not.
        if not _filled(cells) and not (len(names) == 1 and cells == [""]):
            yield number, EMPTY_ROW
        elif header.line > 1 and cells == ["```"]:
            yield number, "code fence"
        elif cells == heading and len(names) > 1:
            yield number, "repeated header"
        elif len(cells) < len(names) or _filled(cells[len(names) :]):
            raise Fault(
                f"the row has {len(cells)} cell(s), but the header on line {header.line} names {len(names)}. "
                f"Give each column a cell, and put quotes around text that holds {header.delimiter!r} "
                "or a line break.",
                number=number,
            )
        else:
            yield number, dict(zip(names, cells, strict=False))


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell and not cell.isspace())


def _cells(source: Iterable[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(source, delimiter=header.delimiter, skipinitialspace=header.spaced, strict=True)
    start = header.line
    try:
        for cells in reader:
            rows.check_length(sum(map(len, cells)), start)
            yield start, cells
            start = header.line + reader.line_num
    except csv.Error:
        cause = "a quoted cell in this row is not closed, or has text after its closing quote"
        raise Fault(f'{cause}. Quote the whole cell, and write "" inside it.', number=start) from None


def _find_header(head: list[str], delimiters: str, known: Collection[str]) -> _Header:
    """The first row with a known column name; failing that, the first that heads a table."""

    def rank(candidate: tuple[_Header, list[str]]) -> tuple[bool, bool, int, int]:
        header, below = candidate
        named = any(fold(cell) in known for cell in header.cells)
        heads_table = _filled(header.cells) > 1 and len(below) >= _filled(header.cells)
        return named, heads_table, -header.line, len(header.cells)

    candidates = [pair for delimiter in delimiters for pair in _candidates(head, delimiter)]
    header, _ = max(candidates, key=rank, default=(_Header(len(head) + 1, _NO_DELIMITER, [""]), []))
    # A spreadsheet that separates with semicolons leaves the commas in a single column unquoted.
    return header if len(header.cells) > 1 else replace(header, delimiter=_NO_DELIMITER)


def _candidates(head: list[str], delimiter: str) -> Iterator[tuple[_Header, list[str]]]:
    """Each row that has only a title above it, with the row below it.

    A title is single cells, narrower rows, or anything set off by a blank row.
    """
    reader = csv.reader(head, delimiter=delimiter)
    start, widest_above, waiting = 1, 0, None
    with suppress(csv.Error):
        for cells in reader:
            if width := _filled(cells):
                if waiting:
                    yield waiting, cells
                waiting = _Header(start, delimiter, cells) if widest_above < max(width, 2) else None
            widest_above = max(widest_above, width) if width else 0
            start = reader.line_num + 1
    if waiting:
        yield waiting, []


def _names(heading: list[str], line: int) -> list[str]:
    names = ["_".join(cell.lower().split()) for cell in heading]
    while names and not names[-1]:
        names.pop()
    names = [name or f"column_{place}" for place, name in enumerate(names, 1)]
    for name, count in Counter(names).items():
        if count > 1:
            raise Fault(f"two columns are named {name[:40]!r}. Rename one.", number=line)
    return names
