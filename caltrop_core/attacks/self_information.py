"""Blanks the tokens that a model finds least likely, and has it fill them in anew (Cheng et al., 2025)."""

import re
from collections.abc import Sequence
from statistics import quantiles
from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from caltrop_core.attacks.attack import Attacker, Row
from caltrop_core.attacks.paraphrase import Paraphrase
from caltrop_core.attacks.prompting import BLANK, FILLING, filling_task
from caltrop_core.engines.chat import Surprisals
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Ability


class SelfInformation(Paraphrase):
    calls_a_row: ClassVar[int] = 2
    name: str = "self-information"
    # Tokens above this percentile of their text's surprisals are blanked.
    percentile: int = Field(default=30, ge=1, le=99)
    # The model that gives the surprisals. By default, `model`.
    scorer: Model | None = None

    @model_validator(mode="after")
    def _can_score_tokens(self) -> Self:
        if Ability.SCORE not in (self.scorer or self.model).kind.abilities:
            raise ValueError(
                "self-information needs the scores of tokens, which that engine does not give. "
                "Name a local model as its `scorer`"
            )
        return self

    @property
    def writers(self) -> list[Model]:
        return [self.model]

    @property
    def identity(self) -> dict[str, Any]:
        """A scorer counts by what it leads to, as any model does, also where none is named."""
        return {name: value for name, value in super().identity.items() if name != "scorer"}

    def gather(self, rows: Sequence[Row], attacker: Attacker) -> Any:
        texts, references = self.texts_of(rows), super().gather(rows, attacker)
        scored = attacker.surprisals(self.scorer or self.model, texts)
        tasks = [
            filling_task(reference or text, blanked(text, scores, self.percentile))
            for text, (_, reference), scores in zip(texts, references, scored, strict=True)
        ]
        filled = self.ask(attacker, FILLING, tasks)
        # Where filling fails, an attacker still has the paraphrase.
        return [
            [first, second, new if new and BLANK.strip() not in new else reference]
            for (first, reference), (second, new) in zip(references, filled, strict=True)
        ]


def blanked(text: str, scores: Surprisals, percentile: int) -> str:
    if len(scores.nats) < 2:
        return text
    limit = quantiles(scores.nats, n=100, method="inclusive")[percentile - 1]
    tokens = (text[start:end] for start, end in zip([0, *scores.ends], scores.ends, strict=False))
    kept = "".join(
        BLANK + "\n" * token.count("\n") if nats > limit else token
        for token, nats in zip(tokens, scores.nats, strict=True)
    )
    return re.sub(f"(?:{BLANK})+", BLANK, kept).strip()
