"""The tests that begin an answer for the suspect, and what it gave in them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field

from caltrop_core.engines.chat import Opening
from caltrop_core.engines.engine import Ability
from caltrop_core.settings import Settings

Test = Literal["sampled", "continued", "likelihood"]
# The strongest first, each with what it asks of a suspect.
NEEDS: dict[Test, Ability] = {
    "likelihood": Ability.WEIGH,
    "continued": Ability.CONTINUE,
    "sampled": Ability.CHAT,
}


class Reference(Settings):
    model: str = Field(min_length=1)
    # A hub's commit, or the hash of a folder's files. A branch could be moved to a model made to fit.
    revision: str = Field(pattern=r"^[0-9a-f]{24,64}$")


@dataclass(frozen=True)
class Trial:
    """Each list has an entry for every opening of the design, which is empty where the call failed."""

    test: Test
    continuations: list[list[tuple[str, float]]] = field(default_factory=list)
    likelihoods: list[list[float]] = field(default_factory=list)
    reference: Reference | None = None
    reference_likelihoods: list[list[float]] = field(default_factory=list)

    @property
    def against(self) -> str | None:
        return self.reference.model if self.reference else None

    @property
    def rows(self) -> list[Sequence[Sequence[object]]]:
        """The lists that its test fills."""
        if self.test == "continued":
            return [self.continuations]
        return [self.likelihoods, self.reference_likelihoods] if self.reference else [self.likelihoods]

    @property
    def unanswered(self) -> int:
        return sum(not all(row) for row in zip(*self.rows, strict=True))

    def fits(self, openings: Sequence[Opening]) -> bool:
        if self.test == "sampled" or any(len(row) != len(openings) for row in self.rows):
            return False
        if self.test == "continued":
            weights = [weight for own in self.continuations for _, weight in own]
            return self.reference is None and all(0 <= weight <= 1 for weight in weights)
        given = (each for row in self.rows for each in zip(row, openings, strict=True))
        numbers = (number for own in (*self.likelihoods, *self.reference_likelihoods) for number in own)
        return all(len(own) in (0, len(o.endings)) for own, o in given) and all(map(math.isfinite, numbers))

    def gains(self, place: int) -> list[float]:
        """The log-probabilities of an opening's endings, less the reference's."""
        own = self.likelihoods[place]
        if not (self.reference and own):
            return own
        theirs = self.reference_likelihoods[place]
        return [mine - base for mine, base in zip(own, theirs, strict=True)] if theirs else []
