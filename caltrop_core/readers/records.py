"""Turns the name of a source into numbered rows, and a fault in them into a message with its place."""

import gzip
import io
import sys
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from caltrop_core.errors import InputError
from caltrop_core.readers import rows
from caltrop_core.readers.columns import Columns, as_text, fold, header_names
from caltrop_core.readers.json_rows import json_line_rows, json_rows
from caltrop_core.readers.rows import Fault, Numbered, Row
from caltrop_core.readers.tables import HEADER_WITHIN_LINES, delimited_rows, workbook_rows
from caltrop_core.readers.text import decode, lines, plain_rows
from caltrop_core.settings import unknown

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BUILTIN_FOLDER = Path(__file__).parents[1] / "data"
_FORMATS = (".jsonl", ".ndjson", ".json", ".txt", ".csv", ".tsv", ".parquet", ".xlsx")
_PACKINGS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".zst": zstd.open}


@dataclass(frozen=True)
class Records:
    """`rows[i]` starts on line `numbers[i]` of its file, or is that row where the format has no lines."""

    rows: list[Row]
    numbers: list[int]
    skipped: dict[str, int]
    _files: list[tuple[str, str]]

    def where(self, index: int) -> str:
        """The place of `rows[index]` for a message, like `problems.jsonl, line 7`."""
        return "{}, {} {}".format(*self._files[index], self.numbers[index])


def read_records(source: str, *, relative_to: Path = Path()) -> Records:
    """Reads a file, a folder, `hf:DATASET` or `builtin:NAME` as dicts whose values are unchanged."""
    opened = Source(source, relative_to, Columns())
    found, numbers, files = [], [], []

    def keep(number: int, row: Row) -> None:
        found.append(row)
        numbers.append(number)
        files.append((opened.file, opened.unit))

    opened.scan(keep)
    return Records(found, numbers, dict(opened.skipped), files)


def read_columns(
    source: str, names: tuple[str, str], take: Callable[[str, str], None], *, relative_to: Path = Path()
) -> None:
    """Calls `take` with two cells of each row, as text. A `Fault` that it raises is reported at that row."""

    def cell(row: Row, name: str) -> str:
        if len(found := [column for column in row if fold(column) == fold(name)]) != 1:
            present = ", ".join(repr(column[:40]) for column in list(row)[:12])
            raise Fault(f"it needs one column {name!r}, and has {present}. Name the right one.")
        return as_text(row[found[0]], name).strip()

    # These two fields stand for the names by which a table's header is found.
    opened = Source(source, relative_to, Columns(prompt=names[0], response=names[1]))
    opened.scan(lambda _, row: take(cell(row, names[0]), cell(row, names[1])))


class Source:
    """A named source, where reading it has got to, and the count of what that has left out."""

    def __init__(self, name: str, relative_to: Path, columns: Columns) -> None:
        self._path = None if name.startswith("hf:") else _locate(name, relative_to)
        self._known, self._size = header_names(columns), 0
        self.name = self.file = name if name.startswith(("hf:", "builtin:")) else str(self._path)
        self.unit = "row"
        self.skipped: Counter[str] = Counter()

    def scan(self, visit: Callable[[int, Row], None]) -> None:
        """Calls `visit` with each row. A `Fault` that it raises is reported at that row."""
        try:
            for count, (number, row) in enumerate(self._rows(), 1):
                rows.check_count(count)
                if isinstance(row, str):
                    self.skipped[row] += 1
                    continue
                try:
                    visit(number, row)
                except (Fault, RecursionError) as fault:
                    cause = str(fault) if isinstance(fault, Fault) else rows.TOO_DEEP
                    raise Fault(cause, number, self.unit) from None
        except Fault as fault:
            raise InputError(f"{self.file}{fault.place}: {fault}") from None
        except (gzip.BadGzipFile, EOFError, zlib.error, zstd.ZstdError, UnicodeError) as error:
            what = "text" if isinstance(error, UnicodeError) else "zstd" if self.file[-1] in "tT" else "gzip"
            raise InputError(f"{self.file}: not a whole {what} file ({error}). Copy it again.") from None
        except OSError as error:
            raise InputError(f"Cannot read {self.file}: {error.strerror}. Check the path.") from None

    def _rows(self) -> Numbered:
        if self._path is None:
            from caltrop_core.readers.arrow import hub_rows

            yield from hub_rows(self.name.removeprefix("hf:"))
            return
        for path in self._shards(self._path) if self._path.is_dir() else [self._path]:
            self.file = self.name if path == self._path else str(path)
            rows.check_size(self._size + path.stat().st_size)
            if not path.is_file():
                raise Fault("this is not a file or a folder. Name one.")
            if _format(path) not in _FORMATS:
                raise Fault(f"its name must end in one of {', '.join(_FORMATS)}, or in that and .gz or .zst.")
            with _PACKINGS.get(path.suffix.lower(), open)(path, "rb") as file:
                # The size in a packed file's trailer can wrap or be absent, so count.
                while path.suffix.lower() in _PACKINGS and file.read(1 << 20):
                    rows.check_size(self._size + file.tell())
                self._size += file.seek(0, io.SEEK_END)
                file.seek(0)
                self.unit, found = _open(file, path, self._known)
                yield from found

    def _shards(self, folder: Path) -> list[Path]:
        # Spark and pyarrow mark what is not data with these first characters.
        paths = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if not path.is_dir()]
        paths = [path for path in paths if not any(part[0] in "._" for part in path.parts)]
        shards = [folder / path for path in paths if _format(path) in _FORMATS]
        if len(formats := sorted(set(map(_format, shards)))) != 1:
            raise Fault(
                f"a folder must hold data files of one format; it has {', '.join(formats) or 'none'}."
            )
        self.skipped.update("other file" for _ in range(len(paths) - len(shards)))
        return shards


def _format(path: Path) -> str:
    return Path(path.stem if path.suffix.lower() in _PACKINGS else path.name).suffix.lower()


def _open(file: BinaryIO, path: Path, known: set[str]) -> tuple[str, Numbered]:
    """What the file's rows are numbered by, and the rows."""
    if (suffix := _format(path)) in (".parquet", ".xlsx"):
        from caltrop_core.readers.arrow import parquet_rows

        # These are read out of order, and unpacking starts again at each step back.
        file = io.BytesIO(file.read()) if path.suffix.lower() in _PACKINGS else file
        return "row", parquet_rows(file) if suffix == ".parquet" else workbook_rows(file, known)
    text = decode(file)
    if suffix in (".csv", ".tsv"):
        return "line", delimited_rows(text, ",;\t|" if suffix == ".csv" else "\t,;|", known)
    if suffix == ".txt":
        # Excel saves a table as "Unicode Text" under this name, with tabs between its cells.
        head = list(islice(lines(text), 1 if (is_utf8 := "8" in text.encoding) else HEADER_WITHIN_LINES))
        cells = {fold(cell) for line in head if "\t" in line or not is_utf8 for cell in line.split("\t")}
        return "line", delimited_rows(text, "\t", known) if cells & known else plain_rows(text)
    first = text.readline(rows.MAX_ROW_LENGTH).strip()
    is_document = suffix == ".json" or first == "{" or first.startswith("[")
    return ("row", json_rows(text)) if is_document else ("line", json_line_rows(text))


def _locate(name: str, relative_to: Path) -> Path:
    if name.startswith("builtin:"):
        files = {path.stem: path for path in sorted(BUILTIN_FOLDER.glob("*.jsonl"))}
        if (stem := name.removeprefix("builtin:")) not in files:
            raise InputError(unknown("built-in data set", stem, list(files)))
        return files[stem]
    if "://" in name:
        # The address is not repeated, because it may carry a token.
        raise InputError("A source cannot be a URL. Download the file and give its path, or use hf:DATASET.")
    if "\0" in name or not name:
        raise InputError(f"{name!r} is not a path.")
    return relative_to / (Path(name).expanduser() if name.startswith("~/") else name)
