"""What a keyed habit fixes before any key exists: cells, variants, their scorer, and the audit."""

from collections import Counter
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from caltrop_core.detectors.registry import DetectorSetting
from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.config import Judge
from caltrop_core.settings import Settings
from caltrop_core.text.patterns import Regex
from caltrop_core.text.phrases import PhraseSet, words_of

# A gateway looks no further into a request, which bounds its time.
CELL_CHARS = 2000
# With these, the least chance (8 to the power of -256) is still a double.
MAX_CELLS, MAX_VARIANTS = 256, 8
Text = Annotated[str, Field(pattern=r"\S")]


class Example(Settings):
    prompt: str = Field(min_length=1)
    reply: str = Field(min_length=1)


class Variant(Settings):
    name: str = Field(pattern=r"^[a-z][a-z0-9-]*$", max_length=40)
    instruction: Text
    examples: list[Example] = []
    # The rules choose the variant of which an answer shows the most signs.
    signs: list[DetectorSetting] = []
    strip: list[Regex] = []


class Audit(Settings):
    # A source of prompts, which loading replaces with the prompts themselves.
    probes: str | list[Text]
    looks: list[PositiveInt] = Field(default=[32, 64, 128, 256, 512], min_length=1, max_length=20)
    level: float = Field(default=0.001, gt=0, le=0.05)
    max_tokens: PositiveInt = 256
    temperature: NonNegativeFloat = 0.0

    @model_validator(mode="after")
    def _looks_fit(self) -> Self:
        if any(first >= second for first, second in pairwise(self.looks)):
            raise ValueError("`looks` must rise")
        if isinstance(self.probes, list) and len(set(self.probes[: self.looks[-1]])) < self.looks[-1]:
            raise ValueError(f"the last look needs {self.looks[-1]} distinct `probes`; add some, or lower it")
        return self

    @property
    def prompts(self) -> list[str]:
        assert isinstance(self.probes, list)
        return self.probes[: self.looks[-1]]

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.max_tokens, self.temperature)


class Keyed(Settings):
    # Each cell's name, and the keywords that put a request into it.
    cells: dict[str, Annotated[list[Text], Field(min_length=1)]] = Field(min_length=2, max_length=MAX_CELLS)
    variants: list[Variant] = Field(min_length=2, max_length=MAX_VARIANTS)
    # A model that reads the variant, in place of the rules.
    scorer: Judge | None = None
    audit: Audit

    @model_validator(mode="after")
    def _can_be_told_apart(self) -> Self:
        names = [variant.name for variant in self.variants]
        if len(set(names)) < len(names) or "none" in names:
            raise ValueError("each variant needs a name of its own, other than 'none'")
        if not self.scorer and not all(variant.signs for variant in self.variants):
            raise ValueError("every variant needs `signs`, unless `scorer` names a model")
        uses = Counter(words for keywords in self.cells.values() for words in set(map(words_of, keywords)))
        for words, count in uses.items():
            if not words:
                raise ValueError("a cell's keyword needs a letter or a digit")
            if count > 1:
                raise ValueError(f"the keyword '{' '.join(words)}' is in {count} cells; keep it in one")
        return self

    @cached_property
    def _keywords(self) -> tuple[PhraseSet, dict[tuple[str, ...], str]]:
        cells = {keyword: cell for cell, keywords in self.cells.items() for keyword in keywords}
        return PhraseSet(cells), {words_of(keyword): cell for keyword, cell in cells.items()}

    def cell_of(self, prompt: str) -> str | None:
        """The cell of the keyword that comes first; of two that start together, the longer."""
        phrases, cells = self._keywords
        return cells.get(phrases.first_in(prompt[:CELL_CHARS]))


class GreenSettings(Settings):
    # The share of tokens that are green after any token, and what is added to their scores.
    share: float = Field(default=0.25, gt=0, lt=1, multiple_of=1 / 256)
    bias: PositiveFloat = 2.0
    audit: Audit
