"""Drops the sentences, comments and statements that recur across replies, and keeps the code working."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from pydantic import Field

from caltrop_core.attacks.attack import Attack, Row
from caltrop_core.attacks.code.names import WORD, Names
from caltrop_core.attacks.code.parts import Edit, Part, descendants, is_comment, parts_of, text_of
from caltrop_core.text.preamble import without_markup

_LEAST_REPLIES = 3
# A template has one hole, of at most so many words, in a text of at most so many.
_HOLE_WORDS, _TEMPLATE_WORDS = 2, 24
_SENTENCE = re.compile(
    r"</?think>|(?:\d+\. )?\S(?:(?!</think>).)*?(?:[.!?](?= +[A-Z])|(?=</think>)|$) *", re.M
)
_NUMBER = re.compile(r"\bv?\d[\w.]*")
_DIRECTIVE = re.compile(r"import|include|using|package|use_|preproc|php_tag|hash_bang")


@dataclass(frozen=True)
class _Piece:
    """What can go as a whole: from one byte of a part to another."""

    part: int
    start: int
    end: int
    # Its text, and the templates that it fits.
    forms: frozenset[str]
    # These are for a statement at the top level.
    is_statement: bool = False
    is_directive: bool = False
    binds: frozenset[str] = field(default_factory=frozenset)
    reads: frozenset[str] = field(default_factory=frozenset)


class StripBoilerplate(Attack):
    name: str = "strip-boilerplate"
    # What stands in this share of the conversations recurs.
    share: float = Field(default=0.02, gt=0, le=1)

    def survey(self, rows: Sequence[Row], found: Any) -> Any:
        """Each text or template that recurs, with the number of its conversations."""
        seen, conversations = Counter[str](), 0
        for _, turns in groupby(rows, lambda row: row.conversation):
            seen.update(
                {form for row in turns for piece in _pieces(parts_of(row.text)) for form in piece.forms}
            )
            conversations += 1
        least = max(_LEAST_REPLIES, math.ceil(self.share * conversations))
        return {"recurring": {form: count for form, count in seen.items() if count >= least}}

    def rewrite(self, rows: Sequence[Row], found: Any) -> Sequence[Row]:
        recurring = set(found["recurring"])
        return [row.with_text(_stripped(row.text, recurring)) for row in rows]


def _pieces(parts: Sequence[Part]) -> Iterator[_Piece]:
    for index, part in enumerate(parts):
        if part.grammar and part.root:
            yield from _code_pieces(index, part)
        elif part.opening:
            yield _Piece(
                index, 0, len(part.text.encode()), frozenset([f"block: {' '.join(part.text.split())}"])
            )
        elif not part.is_code:
            start = position = 0
            for match in _SENTENCE.finditer(part.text):
                start, position = start + len(part.text[position : match.start()].encode()), match.start()
                if not match[0].endswith("think>"):
                    yield _Piece(index, start, start + len(match[0].encode()), _wordings("prose", match[0]))


def _code_pieces(index: int, part: Part) -> Iterator[_Piece]:
    assert part.grammar
    assert part.root
    for node in filter(is_comment, descendants(part.root)):
        if not (text := text_of(node).rstrip()).startswith("#!"):
            end = node.start_byte + len(text.encode())
            yield _Piece(index, node.start_byte, end, _wordings("comment", text.strip("#/* ")))
    for node in part.root.named_children:
        if not is_comment(node):
            names, text = Names(part.grammar, node), " ".join(text_of(node).split())
            words = WORD.findall(text)
            # One name may vary, as a library's does.
            holes = set(words) if 2 < len(set(words)) <= _TEMPLATE_WORDS else set()
            forms = [text, *(re.sub(rf"\b{word}\b", "…", text) for word in holes)]
            is_alone = not node.has_error and not any(
                other and not is_comment(other) and line in (other.start_point.row, other.end_point.row)
                for other, line in (
                    (node.prev_sibling, node.start_point.row),
                    (node.next_sibling, node.end_point.row),
                )
            )
            reads = set(words) if node.has_error else {use.name for use in names.uses if not use.binds}
            yield _Piece(
                index,
                node.start_byte,
                node.end_byte,
                frozenset(f"code: {form}" for form in forms if is_alone),
                is_statement=True,
                is_directive=bool(_DIRECTIVE.search(node.type) or re.match(r"require|set -", text)),
                binds=frozenset(names.module.kinds),
                reads=frozenset(reads),
            )


def _wordings(kind: str, text: str) -> frozenset[str]:
    words = _NUMBER.sub("0", without_markup(text).lower()).split()
    spans = [
        (start, start + size) for size in range(1, _HOLE_WORDS + 1) for start in range(len(words) - size + 1)
    ]
    templates = [
        [*words[:start], "…", *words[end:]]
        for start, end in (spans if len(words) <= _TEMPLATE_WORDS else ())
        if len(words) - (end - start) >= 2
    ]
    return frozenset(
        f"{kind}: {' '.join(form)}" for form in [words, *templates] if WORD.search("".join(form))
    )


def _is_needed(piece: _Piece, kept: Sequence[_Piece]) -> bool:
    """Whether the statements that stay lean on this one, or it carries on their work."""
    if piece.is_directive and not piece.binds:
        return any(other.part == piece.part for other in kept)
    supplied = {name for other in kept if other.is_directive for name in other.binds}
    wanted = piece.binds - supplied if piece.is_directive else piece.binds
    return any(
        wanted & other.reads
        or (not other.is_directive and piece.reads & other.binds)
        or (
            not other.is_directive
            and (other.part, other.start) < (piece.part, piece.start)
            and piece.reads & other.reads
        )
        for other in kept
    )


def _stripped(text: str, recurring: set[str]) -> str:
    pieces = list(_pieces(parts := parts_of(text)))
    work = [piece for piece in pieces if piece.is_statement and not piece.is_directive]
    # A block whose work all recurs loses its imports too.
    stock = {piece.part for piece in work} - {piece.part for piece in work if not piece.forms & recurring}
    going = [piece for piece in pieces if piece.forms & recurring or (piece.forms and piece.part in stock)]
    kept = [piece for piece in pieces if piece.is_statement and piece not in going]
    while needed := [piece for piece in going if piece.is_statement and _is_needed(piece, kept)]:
        going, kept = [piece for piece in going if piece not in needed], kept + needed
    if not going:
        return text
    left = []
    for index, part in enumerate(parts):
        edits: list[Edit] = [(piece.start, piece.end, "\0") for piece in going if piece.part == index]
        body = _closed_up(part.edited(edits)) if edits else part.text
        if part.is_code and edits:
            left.append(part.opening + body.lstrip("\n") + part.closing if body.strip() else "")
        else:
            left.append(part.opening + body + part.closing if body.strip() or part.is_code else "\n")
    return re.sub(r"\A\s*\n|\s+\Z", "", "".join(left))


def _closed_up(text: str) -> str:
    """Takes out the marks of what went, and the lines that held nothing else."""
    text = re.sub(r"(?m)^[ \t]*(?:\0[ \t\r]*)+(?:\n|\Z)", "", text)
    return re.sub(r"(?m)[ \t]*\0+$", "", text).replace("\0", "")
