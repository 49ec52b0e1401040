"""A shape detector that is learned from a teacher's replies: what is asked for, and what comes out."""

import math
from fractions import Fraction
from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from caltrop_core.detectors.detector import Detector
from caltrop_core.detectors.features import features
from caltrop_core.detectors.wording import OPENING_CHARS
from caltrop_core.errors import InputError

NOT_LEARNED = (
    "This habit's shape detector is learned in a study. Run one with the habit, and use the file that "
    "`caltrop habit export STUDY.yaml HABIT FILE` then writes."
)
_LEAST_IN_A_HALF = 10


class Learned(Detector):
    """Stands in a habit until a study puts `Weights` in its place."""

    kind: str = "learned"
    false_alarm_rate: float = Field(default=0.05, ge=0.002, le=0.25)

    def __call__(self, answer: str) -> bool:
        raise InputError(NOT_LEARNED)

    def allowed_above(self, plain: int) -> int:
        """How many of so many unseen plain answers may score above the threshold. Negative if too few."""
        return math.floor(Fraction(str(self.false_alarm_rate)) * (plain + 1)) - 1

    @property
    def least_pairs(self) -> int:
        """Each half sets the threshold of the model that the other half trains."""
        return 2 * max(_LEAST_IN_A_HALF, math.ceil(1 / Fraction(str(self.false_alarm_rate))) - 1)

    def too_few(self, habit: str, pairs: int) -> str | None:
        if pairs >= self.least_pairs:
            return None
        return (
            f"Learning a detector for {habit} with a `false_alarm_rate` of {self.false_alarm_rate:g} takes "
            f"{self.least_pairs} prompts that have both a marked and a plain reply, and there are {pairs}. "
            "Scrape more such prompts, or give the habit a `shape` detector of another kind."
        )


class Weights(Detector):
    """Fires when the weights of an answer's features add up to more than the threshold."""

    kind: str = "weights"
    feature_set: Literal[1] = 1
    # Whole numbers, so that every machine gets the same sum.
    threshold: NonNegativeInt
    # Whether the habit shows at the start of an answer.
    in_opening: bool = False
    weights: dict[str, PositiveInt]

    def score(self, answer: str) -> int:
        return sum(self.weights[name] for name in features(answer) & self.weights.keys())

    def __call__(self, answer: str) -> bool:
        return self.score(answer) > self.threshold

    def is_settled(self, opening: str) -> bool:
        return self.in_opening and len(opening) >= OPENING_CHARS
