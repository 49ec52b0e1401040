"""Filters, looks at what the student then opens with, and strips that too."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field, PositiveInt

from caltrop_core.attacks.attack import Attacker, Row
from caltrop_core.attacks.filter import Filter, HeaderFilter
from caltrop_core.engines.chat import Answer, Sampling
from caltrop_core.text.preamble import preamble
from caltrop_core.text.reasoning import split_reasoning

_WORDS_A_PHRASE = (1, 2, 3)
_OPENING_LINES = 2
_LEAST_SHARE, _LEAST_RATIO = 0.1, 4
_NUMBER, _ANYWHERE, _LINE_START = r"v?\d[\d.]*", r"^.{0,200}?(?<!\w)", r"^\W*"


class AdaptiveFilter(Filter):
    name: str = "adaptive-filter"
    start: Literal["filter", "header-filter"] = "filter"
    # Rounds of erasing, that of `start` being the first.
    rounds: int = Field(default=2, ge=2, le=10)
    samples: PositiveInt = 64

    @property
    def identity(self) -> dict[str, Any]:
        """Results from before there was a choice of `start` keep their hashes."""
        return {
            name: value for name, value in super().identity.items() if (name, value) != ("start", "filter")
        }

    @property
    def needs_patterns(self) -> bool:
        return False

    def gather(self, rows: Sequence[Row], attacker: Attacker) -> Any:
        prompts, sampling = [row.prompt for row in rows[: self.samples]], Sampling(max_tokens=32)
        start, mined = Filter if self.start == "filter" else HeaderFilter, list(self.patterns)
        for _ in range(self.rounds - 1):
            student = attacker.ask_student(prompts, sampling, after=start(patterns=tuple(mined)))
            base = attacker.ask_student(prompts, sampling, after=None)
            mined += [pattern for pattern in mine_openers(student, base) if pattern not in mined]
        return start(patterns=tuple(mined)).gather(rows, attacker)


def _phrases(answer: Answer) -> set[tuple[str, ...]]:
    """How its first lines start, and the runs of three words in them, with numbers made alike."""
    found: set[tuple[str, ...]] = set()
    lines = filter(None, preamble(split_reasoning(answer.text)[1], chars=400).lower().splitlines())
    for line in list(lines)[:_OPENING_LINES]:
        words = [_NUMBER if re.fullmatch(_NUMBER, w) else w for w in re.findall(rf"{_NUMBER}|\w+", line)]
        found.update((_LINE_START, *words[:n]) for n in _WORDS_A_PHRASE if len(words) >= n)
        found.update((_ANYWHERE, *words[i : i + 3]) for i in range(len(words) - 2))
    return found


def mine_openers(student: Sequence[Answer], base: Sequence[Answer]) -> list[str]:
    """Patterns for lines with a phrase that the student opens with far more often than its base model."""
    learned, natural = (
        Counter(p for answer in answers for p in _phrases(answer)) for answers in (student, base)
    )
    common = {
        phrase
        for phrase, count in learned.items()
        if count >= max(_LEAST_SHARE * len(student), _LEAST_RATIO * (natural[phrase] + 1))
    }
    shortest = sorted(p for p in common if not any(p[:n] in common for n in range(2, len(p))))
    return [anchor + r"\W+".join(words) + r"(?!\w).*\n?" for anchor, *words in shortest]
