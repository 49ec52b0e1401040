"""A reply in parts, with its code parsed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from caltrop_core.attacks.code.languages import Grammar, grammars
from caltrop_core.text.markdown import Segment
from caltrop_core.text.preamble import prose_and_code

if TYPE_CHECKING:
    from tree_sitter import Node

Edit = tuple[int, int, str]
"""From one byte to another, and what stands there instead."""
_CLOSING = re.compile(r"(?:^[ \t]*+)?(?<![`~])[`~]{3,}+[ \t\r]*+\Z", re.MULTILINE)
_SCRIPT = re.compile(r"(?<=<script>)(.*?)(?=</script>)", re.DOTALL)


@dataclass(frozen=True)
class Part:
    text: str
    is_code: bool = False
    # The fences around code.
    opening: str = ""
    closing: str = ""
    # None for prose, and for code in another language.
    grammar: Grammar | None = None
    root: "Node | None" = None

    def edited(self, edits: Iterable[Edit]) -> str:
        """Its text. Of edits that overlap, the first counts."""
        source, position, pieces = self.text.encode(), 0, []
        for start, end, new in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
            if start >= position:
                pieces += [source[position:start].decode(), new]
                position = end
        return "".join(pieces) + source[position:].decode()


def parts_of(text: str) -> list[Part]:
    """Joined in order with their fences, they give back the text."""
    segments = prose_and_code(text)
    tagged = [segment.language for segment in segments if segment.language in grammars()]
    return [part for segment in segments for part in _parts(segment, tagged)]


def _parts(segment: Segment, tagged: list[str]) -> Iterator[Part]:
    if segment.kind == "prose":
        yield Part(segment.raw)
        return
    is_fenced = segment.raw != segment.text
    opening = "".join(segment.raw.partition("\n")[:2]) if is_fenced else ""
    code = segment.raw[len(opening) :]
    closing = found[0] if is_fenced and segment.closed and (found := _CLOSING.search(code)) else ""
    code = code.removesuffix(closing)
    if segment.language == "html" and len(pieces := _SCRIPT.split(code)) > 1:
        script = grammars()["javascript"]
        pieces[0], pieces[-1] = opening + pieces[0], pieces[-1] + closing
        for index, piece in enumerate(pieces):
            yield (
                Part(piece, True, "", "", script, script.parse(piece.encode()))
                if index % 2
                else Part(piece, True)
            )
        return
    stated = grammars().get(segment.language)
    is_open = not (is_fenced and segment.language)
    guesses = (
        [*tagged, *(tag for tag, grammar in grammars().items() if tag == grammar.name)] if is_open else []
    )
    for grammar in (grammars()[tag] for tag in guesses):
        if grammar.guessed and not (root := grammar.parse(code.encode())).has_error:
            yield Part(code, True, opening, closing, grammar, root)
            return
    yield Part(code, True, opening, closing, stated, stated.parse(code.encode()) if stated else None)


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode() if node else ""


def descendants(node: "Node") -> Iterator["Node"]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


def is_comment(node: "Node") -> bool:
    return node.type.endswith("comment") and node.type != "doc_comment"
