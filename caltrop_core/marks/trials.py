"""The tests that begin an answer for the suspect, and what it gave in them."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field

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

    def gains(self, place: int) -> list[float]:
        """The log-probabilities of an opening's endings, less the reference's."""
        own = self.likelihoods[place]
        if not (self.reference and own):
            return own
        theirs = self.reference_likelihoods[place]
        return [mine - base for mine, base in zip(own, theirs, strict=True)] if theirs else []
