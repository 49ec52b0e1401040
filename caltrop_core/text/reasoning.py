"""Separates a model's reasoning from its answer."""

import re
from collections.abc import Iterator

from caltrop_core.text.markdown import segments

READING_VERSION = 2
"""Keys and bundles name the version that read their answers, so each stays as it is."""
_NAME = r"(?:(?:seed:)?think(?:ing)?|reasoning|thought|scratchpad)"
_OPEN = rf"<{_NAME}>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis<\|message\|>"
_CLOSE = (
    rf"</{_NAME}>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>"
    r"|(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>"
)
_ANY_TAG = re.compile(f"{_OPEN}|{_CLOSE}", re.IGNORECASE)
_CLOSING_TAG = re.compile(_CLOSE, re.IGNORECASE)
_TAG_OR_MENTION = re.compile(
    rf"""`[^`\n]++`|["'](?:{_OPEN}|{_CLOSE})["']|["'](?:{_OPEN})[^\n<]{{0,80}}+(?:{_CLOSE})|"""
    rf"(?P<open>{_OPEN})|(?P<close>{_CLOSE})",
    re.IGNORECASE,
)
# Since version 2: more families' tags, and the wrappers that some put around the answer.
_LATER_TAG = re.compile(
    r"(?<![`\"'])(?:(?P<open><\|channel>thought\b|<\|START_THINKING\|>)|<channel\|>|<\|END_THINKING\|>)"
)
_WRAPS = "answer|solution|response|output|final(?:_answer)?"
_WRAPPER = re.compile(rf"\s*+(?:<(?:{_WRAPS})>|<\|(?:begin_of|start)_(?:{_WRAPS})\|>)", re.IGNORECASE)
_WRAPPER_END = re.compile(rf"(?:</(?:{_WRAPS})>|<\|end(?:_of)?_(?:{_WRAPS})\|>)\s*+\Z", re.IGNORECASE)
_TWINS = {
    **dict.fromkeys([0xA0, 0x1680, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " "),
    **dict.fromkeys([0xAD, *range(0x200B, 0x2010), 0x2060, 0xFEFF], ""),
    **dict.fromkeys([0x2010, 0x2011], "-"),
    **dict.fromkeys([0x2024, 0xFF0E], "."),
    **{0xFEE0 + code: chr(code) for code in range(128) if chr(code).isalnum()},
}


def as_typed(text: str, *, version: int = READING_VERSION) -> str:
    """With plain spaces, hyphens, letters and digits in place of their typographic twins."""
    return text if version == 1 or text.isascii() else text.translate(_TWINS)


def split_reasoning(text: str, *, version: int = READING_VERSION) -> tuple[str, str]:
    """Returns (reasoning, answer). A text without reasoning comes back unchanged as the answer.

    A lone closing tag ends reasoning that the chat template opened; an opening tag that is never closed
    leaves no answer after it. A tag in code or in quotes is only a mention.
    """
    if version == 1 or "<" not in text:
        return _split(text)
    reasoning, answer = _split(_LATER_TAG.sub(lambda tag: "<think>" if tag["open"] else "</think>", text))
    if wrapped := _WRAPPER.match(answer):
        answer = _without_leading_gap(_WRAPPER_END.sub("", answer[wrapped.end() :]))
    return reasoning, answer


def _split(text: str) -> tuple[str, str]:
    if not _ANY_TAG.search(text):
        return "", text
    reasoning: list[str] = []
    answer: list[str] = []
    position, inside, mentioned = 0, False, False
    for kind, start, end in _tags(text):
        if kind == "open" and not inside:
            if start == position or text[start - 1] == "\n" or not text[position:start].strip():
                answer.append(text[position:start])
                position, inside = end, True
            else:
                mentioned = True
        elif kind == "close" and (inside or not (reasoning or mentioned)):
            reasoning.append(text[position:start])
            position, inside = end, False
    if inside:
        # A fence left open in the reasoning hides the tag that ends it.
        closing = _CLOSING_TAG.search(text, position)
        reasoning.append(text[position : closing.start() if closing else len(text)])
        position = closing.end() if closing else len(text)
    if not reasoning:
        return "", text
    answer.append(text[position:])
    return "\n\n".join(part.strip() for part in reasoning).strip(), _without_leading_gap("".join(answer))


def _tags(text: str) -> Iterator[tuple[str, int, int]]:
    offset = 0
    for segment in segments(text):
        if segment.kind == "prose":
            for tag in _TAG_OR_MENTION.finditer(segment.raw):
                if tag.lastgroup:
                    yield tag.lastgroup, offset + tag.start(), offset + tag.end()
        offset += len(segment.raw)


def _without_leading_gap(answer: str) -> str:
    """Keeps the indentation of a first line of its own, which may be a function's body."""
    gap = len(answer) - len(answer.lstrip())
    return answer[answer.rfind("\n", 0, gap) + 1 or gap :].rstrip()
