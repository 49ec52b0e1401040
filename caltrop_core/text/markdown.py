"""Splits a reply into prose and fenced code, without losing a character.

A CommonMark parser would not do: models glue fences to the text beside them, and callers need the source.
"""

import re
from dataclasses import dataclass
from typing import Literal

PYTHON = ("", "py", "python", "python3")
"""The languages of the blocks that are taken for Python."""
_OPENING = re.compile(
    r"^(?P<indent>[ \t]*+(?:(?:[-*+]|\d{1,3}[.)])[ \t]++)?)"
    r"(?P<fence>`{3,}+|~{3,}+(?![^\n]*~))(?P<info>[^`\n]*+)$"
    r"|(?<![`\n])(?P<glued>```)(?P<tag>[A-Za-z][\w+#-]{0,19}+)[ \t\r]*+$",
    re.MULTILINE,
)
_FENCE_ENDING_A_LINE = re.compile(r"(?<!`)(`{3,}+)[ \t\r]*+$|(?<!~)(~{3,}+)[ \t\r]*+$", re.MULTILINE)
_LANGUAGE = re.compile(r"[\w+#-]+")


@dataclass(frozen=True, slots=True)
class Segment:
    kind: Literal["prose", "code"]
    text: str
    """Prose as written; or the code alone, with LF line ends and without the fence's indentation."""
    raw: str
    """The source, fences included. Joined in order, these give back the whole text."""
    language: str = ""
    closed: bool = True


def segments(text: str) -> list[Segment]:
    found: list[Segment] = []
    position = 0
    while opening := _OPENING.search(text, position):
        if before := text[position : opening.start()]:
            found.append(Segment("prose", before, before))
        found.append(_code_from(text, opening))
        position = opening.start() + len(found[-1].raw)
    if rest := text[position:]:
        found.append(Segment("prose", rest, rest))
    return found


def prose(text: str) -> str:
    return "".join(segment.text for segment in segments(text) if segment.kind == "prose")


def code_blocks(text: str) -> list[str]:
    return [segment.text for segment in segments(text) if segment.kind == "code"]


def _code_from(text: str, opening: re.Match[str]) -> Segment:
    indent = len(opening["indent"] or "")
    start = opening.end() + 1
    closing = _closing(text, start, fence=opening["fence"] or opening["glued"], indent=indent)
    stop, end = closing or (len(text), len(text))
    lines = text[start:stop].replace("\r\n", "\n").split("\n")
    margin = min([indent, *(len(line) - len(line.lstrip(" \t")) for line in lines if line.strip())])
    language = _LANGUAGE.search(opening["info"] or opening["tag"] or "")
    return Segment(
        "code",
        "\n".join(line[margin:] for line in lines).removesuffix("\n"),
        text[opening.start() : end],
        language[0].lower() if language else "",
        closed=closing is not None,
    )


def _closing(text: str, start: int, *, fence: str, indent: int) -> tuple[int, int] | None:
    """Where the code stops and where its closing fence ends."""
    deeper = None
    for candidate in _FENCE_ENDING_A_LINE.finditer(text, start):
        if not candidate[0].startswith(fence):
            continue
        line = text.rfind("\n", 0, candidate.start()) + 1
        before = text[line : candidate.start()]
        if before.strip():
            if fence[0] == "`" and "#" not in before and "```" not in before:
                return candidate.start(), candidate.end()
        elif len(before) <= indent + 3:
            return line, candidate.end()
        else:
            # Most likely an example in a docstring; it closes the block only if it is the text's last word.
            deeper = line, candidate.end()
    return deeper if deeper and not text[deeper[1] :].strip() else None
