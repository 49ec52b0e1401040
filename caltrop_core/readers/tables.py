"""CSV and TSV through `csv`, which numbers lines and refuses an unclosed quote, and workbooks by calamine."""

import csv
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, BinaryIO, TextIO, TypeAlias

from caltrop_core.readers import rows
from caltrop_core.readers.columns import fold
from caltrop_core.readers.rows import EMPTY_ROW, Fault, Numbered
from caltrop_core.readers.text import lines

HEADER_WITHIN_LINES = 50
Table: TypeAlias = Iterator[tuple[int, list[Any]]]


def delimited_rows(text: TextIO, delimiters: str, known: Collection[str]) -> Numbered:
    """`delimiters` has the likeliest first; `known` holds folded names that mark the header."""
    csv.field_size_limit(max(csv.field_size_limit(), rows.MAX_ROW_LENGTH))
    head = list(islice(lines(text), HEADER_WITHIN_LINES))
    headers = {mark: _find_header(_cells(head, 1, delimiter=mark), known) for mark in delimiters}
    delimiter = max(headers, key=lambda mark: headers[mark][0])
    _, line, (first, *others) = headers[delimiter]
    for number, title in enumerate(head[: line - 1], 1):
        yield number, "title" if title.strip(f' \n"{delimiters}') else EMPTY_ROW
    # Typed as `a, b, c`: the space then belongs to the delimiter, not to the value.
    spaced = bool(others) and first == first.strip() and all(cell == " " + cell.strip() for cell in others)
    # A spreadsheet that separates with semicolons leaves the commas in a single column unquoted.
    dialect = {"delimiter": delimiter if others else "\0", "skipinitialspace": spaced, "strict": True}
    yield from _named(_cells(islice(lines(text), line - 1, None), line, **dialect), delimiter)


def workbook_rows(file: BinaryIO, known: Collection[str]) -> Numbered:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        rows.check_size(sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        shown = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
        loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in shown)
        sheets = [sheet for sheet in loaded if sheet.height]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise Fault(f"not a readable workbook ({rows.summary(error)}). Save it again.") from None
    if len(sheets) > 1:
        raise Fault(f"both sheets {sheets[0].name!r} and {sheets[1].name!r} hold cells. Hide all but one.")
    table: list[Any] = []
    for sheet in sheets:
        table = [[]] * (sheet.start or (0, 0))[0] + sheet.to_python(preserve_errors=True)
    _, line, _ = _find_header(enumerate(table[:HEADER_WITHIN_LINES], 1), known)
    for number, title in enumerate(table[: line - 1], 1):
        yield number, "title" if _filled(title) else EMPTY_ROW
    # A workbook has no integers, and no way to tell an empty value from an empty row.
    whole = ([int(c) if type(c) is float and c.is_integer() else c for c in cells] for cells in table)
    found = ((number, cells if _filled(cells) else []) for number, cells in enumerate(whole, 1))
    yield from _named(islice(found, line - 1, None), None)


def _filled(cells: list[Any]) -> int:
    return len([cell for cell in cells if str(cell).strip()])


def _cells(source: Iterable[str], first_line: int, **dialect: Any) -> Table:
    reader, start = csv.reader(source, **dialect), first_line
    try:
        for cells in reader:
            rows.check_length(sum(map(len, cells)), start)
            yield start, cells
            start = first_line + reader.line_num
    except csv.Error:
        cause = "a quoted cell in this row is not closed, or has text after its closing quote"
        raise Fault(f'{cause}. Quote the whole cell, and write "" inside it.', start) from None


def _find_header(head: Table, known: Collection[str]) -> tuple[tuple[int, ...], int, list[Any]]:
    """The rank, line and cells of the first row with a known name; failing that, of the first above a table.

    Only a title may be above it: single cells, narrower rows, or anything set off by a blank row.
    """
    filled, widest_above = [], 0
    with suppress(Fault):
        for line, cells in head:
            if width := _filled(cells):
                filled.append((line, cells, widest_above < max(width, 2)))
            widest_above = max(widest_above, width) if width else 0
    found: list[tuple[tuple[int, ...], int, list[Any]]] = [((), HEADER_WITHIN_LINES + 1, [""])]
    for (line, cells, may_head), (_, below, _) in zip(filled, [*filled[1:], (0, [], False)], strict=False):
        if may_head:
            named = any(fold(str(cell)) in known for cell in cells)
            found.append(((named, 1 < _filled(cells) <= len(below), -line, len(cells)), line, cells))
    return max(found, key=lambda header: header[0])


def _named(table: Table, delimiter: str | None) -> Numbered:
    line, heading = next(table, (0, []))
    names = ["_".join(str(cell).lower().split()) for cell in heading]
    while delimiter and names and not names[-1]:
        names.pop()
    names = [name or f"column_{place}" for place, name in enumerate(names, 1)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise Fault(f"two columns are named {twice[0][:40]!r}. Rename one.", line)
    for number, cells in table:
        # In a single column, a quoted empty cell is a value and a blank line is not.
        if not _filled(cells) and not (len(names) == 1 and cells == [""]):
            yield number, EMPTY_ROW
        elif line > 1 and cells == ["```"]:
            yield number, "code fence"
        elif cells == heading and len(names) > 1:
            yield number, "repeated header"
        elif len(cells) != len(names) and (len(cells) < len(names) or _filled(cells[len(names) :])):
            cause = f"the row has {len(cells)} cell(s), but the header on line {line} names {len(names)}"
            fix = f"put quotes around text that holds {delimiter!r} or a line break"
            raise Fault(f"{cause}. Give each column a cell, and {fix}.", number)
        else:
            yield number, dict(zip(names, cells, strict=False))
