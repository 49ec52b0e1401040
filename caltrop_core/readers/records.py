"""Turns the name of a source into numbered rows, and a fault in them into a message with its place."""

import gzip
import io
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from caltrop_core.errors import InputError
from caltrop_core.readers import rows
from caltrop_core.readers.columns import Columns, header_names
from caltrop_core.readers.delimited import delimited_rows
from caltrop_core.readers.json_rows import json_line_rows, json_rows
from caltrop_core.readers.rows import Fault, Numbered, Row
from caltrop_core.readers.text import decode, plain_rows
from caltrop_core.settings import unknown

BUILTIN_FOLDER = Path(__file__).parents[1] / "data"
_DELIMITERS = {".csv": ",;\t|", ".tsv": "\t,;|"}
_TEXT_FORMATS = {".jsonl": json_line_rows, ".ndjson": json_line_rows, ".json": json_rows, ".txt": plain_rows}
_SUFFIXES = (*_TEXT_FORMATS, *_DELIMITERS, ".parquet")


@dataclass(frozen=True)
class Records:
    """`rows[i]` starts on line `numbers[i]`, or is that row of a Parquet file or data set."""

    rows: list[Row]
    numbers: list[int]
    skipped: dict[str, int]
    source: "Source"

    def where(self, index: int) -> str:
        """The place of `rows[index]` for a message, like `problems.jsonl, line 7`."""
        return self.source.where(self.numbers[index])


def read_records(source: str, *, relative_to: Path = Path()) -> Records:
    """Reads a file, `hf:DATASET` or `builtin:NAME` as dicts whose values are unchanged."""
    opened = Source(source, relative_to=relative_to)
    found, numbers = [], []

    def keep(number: int, row: Row) -> None:
        found.append(row)
        numbers.append(number)

    opened.scan(keep, columns=Columns())
    return Records(found, numbers, dict(opened.skipped), opened)


class Source:
    """A named source, and the count of what reading it has left out."""

    def __init__(self, name: str, *, relative_to: Path) -> None:
        self._path = None if name.startswith("hf:") else _locate(name, relative_to)
        self._suffix = Path(self._path.name.lower().removesuffix(".gz")).suffix if self._path else ""
        self.name = name if name.startswith(("hf:", "builtin:")) else str(self._path)
        self.skipped: Counter[str] = Counter()

    def where(self, number: int | None) -> str:
        unit = "row" if self._path is None or self._suffix == ".parquet" else "line"
        return f"{self.name}, {unit} {number}" if number else self.name

    def scan(self, visit: Callable[[int, Row], None], *, columns: Columns) -> None:
        """Calls `visit` with each row. A `Fault` that it raises is reported at that row."""
        try:
            for count, (number, row) in enumerate(self._rows(columns), 1):
                rows.check_count(count)
                if isinstance(row, str):
                    self.skipped[row] += 1
                    continue
                try:
                    visit(number, row)
                except Fault as fault:
                    raise Fault(str(fault), number=number) from None
        except Fault as fault:
            raise InputError(f"{self.where(fault.number)}: {fault}") from None
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self.name}: not a whole gzip file ({error}). Copy it again.") from None
        except OSError as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror}. Check the path.") from None

    def nothing_found(self, what: str) -> InputError:
        left_out = ", ".join(f"{reason}: {count}" for reason, count in self.skipped.items())
        detail = f" (skipped {left_out})" if left_out else ""
        return InputError(f"{self.name} holds no {what}{detail}. Check that it is the right file.")

    def _rows(self, columns: Columns) -> Numbered:
        if self._path is None:
            from caltrop_core.readers.arrow import hub_rows

            yield from hub_rows(self.name.removeprefix("hf:"))
            return
        rows.check_size(self._path.stat().st_size)
        if not self._path.is_file():
            raise Fault("this is not a file. Name one file.")
        if self._suffix not in _SUFFIXES:
            raise Fault(f"its name must end in one of {', '.join(_SUFFIXES)}, with or without .gz after it.")
        zipped = self._path.suffix.lower() == ".gz"
        with cast(BinaryIO, gzip.open(self._path) if zipped else self._path.open("rb")) as file:
            if zipped:
                _check_unpacked_size(file)
            if self._suffix == ".parquet":
                from caltrop_core.readers.arrow import parquet_rows

                # Parquet is read out of order, and gzip starts again at each step back.
                yield from parquet_rows(io.BytesIO(file.read()) if zipped else file)
                return
            with decode(file) as text:
                if delimiters := _DELIMITERS.get(self._suffix):
                    yield from delimited_rows(text, delimiters=delimiters, known=header_names(columns))
                else:
                    yield from _TEXT_FORMATS[self._suffix](text)


def _locate(name: str, relative_to: Path) -> Path:
    if name.startswith("builtin:"):
        files = {path.stem: path for path in sorted(BUILTIN_FOLDER.glob("*.jsonl"))}
        if (stem := name.removeprefix("builtin:")) not in files:
            raise InputError(unknown("built-in data set", stem, list(files)))
        return files[stem]
    if "://" in name:
        # The address is not repeated, because it may carry a token.
        raise InputError("A source cannot be a URL. Download the file and give its path, or use hf:DATASET.")
    if "\0" in name:
        raise InputError(f"{name!r} is not a path.")
    return relative_to / (Path(name).expanduser() if name.startswith("~/") else name)


def _check_unpacked_size(file: BinaryIO) -> None:
    """The size in gzip's trailer wraps at 4 GiB and covers the last member only, so count."""
    while file.read(1 << 20):
        rows.check_size(file.tell())
    file.seek(0)
