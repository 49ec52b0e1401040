"""A file's bytes as checked text."""

import io
import json
import re
from collections.abc import Iterator
from typing import BinaryIO, TextIO

from caltrop_core.readers import rows
from caltrop_core.readers.rows import EMPTY_ROW, Fault, Numbered

_UNDECODED = re.compile("[\0\udc80-\udcff]")


def decode(file: BinaryIO) -> TextIO:
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    # Undecodable bytes pass as surrogates, so that `check_text` can name their line.
    return io.TextIOWrapper(file, encoding=encoding, errors="surrogateescape")


def check_text(text: str, first_line: int) -> None:
    if (not text.isascii() or "\0" in text) and (found := _UNDECODED.search(text)):
        line = first_line + text.count("\n", 0, found.start())
        what = "a NUL byte" if found[0] == "\0" else "a byte of another encoding"
        raise Fault(f"not UTF-8 text: it holds {what}. Save the file as UTF-8.", line)


def lines(text: TextIO) -> Iterator[str]:
    """From the file's start."""
    text.seek(0)
    number = 0
    while line := text.readline(rows.MAX_ROW_LENGTH + 1):
        number += 1
        rows.check_length(len(line), number)
        check_text(line, number)
        # Files joined with `cat` have a byte-order mark at each seam.
        yield line.removeprefix("\ufeff")


def plain_rows(text: TextIO) -> Numbered:
    for number, line in enumerate(lines(text), 1):
        yield number, {"text": line.removesuffix("\n")} if line.strip() else EMPTY_ROW
