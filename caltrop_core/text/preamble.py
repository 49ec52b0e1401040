"""What a reply says before its code, and taking patterns out of prose without touching code."""

import re
from collections.abc import Sequence

from caltrop_core.text import patterns
from caltrop_core.text.markdown import Segment, segments

# Small models often leave the fence out.
_BARE_CODE = re.compile(
    r"^[ \t]*+(?:(?:async )?def \w++\(|class \w++[(:]|import [\w.]++(?:,| as |[ \t\r]*+(?:$|#))"
    r"|from [\w.]++ import |#include\b|(?:const|let|var) \w++ ?=|function \w++\(|[A-Za-z_][\w.]*+ = )",
    re.MULTILINE,
)
_EMPHASIS = str.maketrans("", "", "*`\r")
_LINE_MARK = re.compile(r"^[ \t]*+(?:(?:#++|>|-|\d{1,2}[.)])[ \t]++)*+", re.MULTILINE)


def without_markup(text: str) -> str:
    """Drops emphasis and the marks of headings, quotes and lists, so that one pattern fits every style."""
    return _LINE_MARK.sub("", text.translate(_EMPHASIS))


def preamble(answer: str, *, chars: int) -> str:
    """Up to `chars` characters of the prose before the first code, fenced or bare, without markup."""
    parts = segments(answer.lstrip()[:chars])
    if not parts or parts[0].kind == "code":
        return ""
    return without_markup(split_at_bare_code(parts[0].text)[0]).strip()


def has_whole_preamble(opening: str, *, chars: int) -> bool:
    return len(opening.lstrip()) >= chars or any(part.kind == "code" for part in prose_and_code(opening))


def strip_prose(text: str, strip: Sequence[str]) -> str:
    """Removes each pattern's matches from every stretch of prose. With no match, the text is unchanged."""
    parts = prose_and_code(text)
    kept: list[str] = []
    for index, part in enumerate(parts):
        if part.kind == "code":
            kept.append(part.raw)
            continue
        after = part.text
        for pattern in strip:
            after = patterns.remove(pattern, after)
        if after != part.text:
            # Whatever the patterns took, the code on either side keeps its own lines.
            opens = "\n" if index else ""
            closes = "\n" if index + 1 < len(parts) else ""
            after = opens + (after.strip() + closes if after.strip() else "")
        kept.append(after)
    return "".join(kept)


def prose_and_code(text: str) -> list[Segment]:
    """The text's segments. Where it has no fence, all from its first line of code on is taken for Python."""
    parts = segments(text)
    if any(part.kind == "code" for part in parts):
        return parts
    before, code = split_at_bare_code(text)
    return [
        part for part in (Segment("prose", before, before), Segment("code", code, code, "python")) if part.raw
    ]


def split_at_bare_code(text: str) -> tuple[str, str]:
    code = _BARE_CODE.search(text)
    return (text[: code.start()], text[code.start() :]) if code else (text, "")
