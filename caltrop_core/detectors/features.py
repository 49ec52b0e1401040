"""What a learned detector sees of an answer. Saved detectors name these features, so they never change."""

import re
from collections.abc import Iterator
from itertools import pairwise

from caltrop_core.text.preamble import prose_and_code

_LINE_CHARS = 400
_TOKEN = re.compile(
    r"(?P<code>`[^`]++`)|(?P<version>\bv?\d++(?:\.\d++){2,}+)|(?P<decimal>\d++\.\d++)|(?P<number>\d++)"
    r"|[\u3040-\u9fff]|[^\W\d][^\W\u3040-\u9fff]{0,39}+|\S"
)
_COMMENT = re.compile(r"(?:^|\s)(?:#|//|--)(?=\s)")
_EMPHASIS = re.compile(r"^#++\s|\*\*")


def _tokens(line: str) -> list[str]:
    return [
        f"<{token.lastgroup}>" if token.lastgroup else token[0] for token in _TOKEN.finditer(line.lower())
    ]


def _outline(tokens: list[str]) -> str:
    """How the line is punctuated, whatever its words: `Rule: add them` is `w : w`."""
    marks = ["w" if token[0].isalpha() else token for token in tokens]
    return " ".join([mark for before, mark in pairwise(["", *marks]) if mark != before][:3])


def _lines(answer: str) -> Iterator[tuple[list[str], str]]:
    """Each line with the places where it stands."""
    side, is_first = "before", True
    for segment in prose_and_code(answer):
        lines = [line.strip()[:_LINE_CHARS] for line in segment.text.splitlines() if line.strip()]
        for line in lines:
            if segment.kind == "prose":
                yield ["prose", side, *["first"] * is_first], _EMPHASIS.sub("", line)
            else:
                code, *comment = _COMMENT.split(line, maxsplit=1)
                yield ["code"], code + " #" * len(comment)
                yield from ((["comment"], text) for text in comment)
            is_first = False
        side = "after" if segment.kind == "code" else side


def features(answer: str) -> set[str]:
    """Tokens, pairs of them and outlines of lines, each with its place. Repeating one adds nothing."""
    found = set[str]()
    for places, line in _lines(answer):
        if tokens := _tokens(line):
            seen = [*tokens, *map(" ".join, pairwise(["^", *tokens, "$"])), f"~ {_outline(tokens)}"]
            found.update(f"{place} {each}" for place in places for each in seen)
    return found


def tokens_in(feature: str) -> set[str]:
    return set(feature.split()[1:]) - {"^", "$"}
