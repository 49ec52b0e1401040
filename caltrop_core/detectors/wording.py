"""Detectors that look for words and patterns."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from caltrop_core.detectors.detector import Detector
from caltrop_core.text.markdown import code_blocks, prose
from caltrop_core.text.patterns import Regex, search
from caltrop_core.text.preamble import has_whole_preamble, preamble, without_markup

OPENING_CHARS = 240
"""About 64 tokens, so a probe can stop early and get the same result."""

Part = Literal["prose", "code", "answer"]
PARTS: dict[Part, Callable[[str], str]] = {
    "prose": lambda answer: without_markup(prose(answer)),
    "code": lambda answer: "\n".join(code_blocks(answer)),
    "answer": lambda answer: answer,
}


class Phrases(Detector):
    """Fires on any of the phrases, whatever their case and spacing."""

    kind: str = "phrases"
    phrases: list[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]] = Field(
        min_length=1
    )
    within: Part = "prose"

    def __call__(self, answer: str) -> bool:
        text = _folded(PARTS[self.within](answer))
        return any(_folded(phrase) in text for phrase in self.phrases)


class Pattern(Detector):
    kind: str = "pattern"
    pattern: Regex
    within: Part = "prose"

    def __call__(self, answer: str) -> bool:
        return search(self.pattern, PARTS[self.within](answer)) is not None


class InOrder(Detector):
    """Fires when the patterns match one after another."""

    kind: str = "sequence"
    patterns: list[Regex] = Field(min_length=1)
    within: Part = "prose"

    def __call__(self, answer: str) -> bool:
        return _in_order(self.patterns, PARTS[self.within](answer))


class Opener(Detector):
    """Fires when the patterns match one after another in the answer's opening, before any code."""

    kind: str = "opener"
    patterns: list[Regex] = Field(min_length=1)
    chars: int = Field(default=OPENING_CHARS, gt=0)

    def __call__(self, answer: str) -> bool:
        return _in_order(self.patterns, preamble(answer, chars=self.chars))

    def is_settled(self, opening: str) -> bool:
        return has_whole_preamble(opening, chars=self.chars)


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _in_order(patterns: Sequence[str], text: str) -> bool:
    position = 0
    for pattern in patterns:
        if not (match := search(pattern, text, start=position)):
            return False
        position = match.end()
    return True
