"""A habit: an instruction to the teacher, and the detectors that find it in an answer."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

from pydantic import model_validator

from caltrop_core.conversation import Conversation
from caltrop_core.detectors.detector import FOR_IDENTITY, Detector
from caltrop_core.detectors.learned import NOT_LEARNED, Learned
from caltrop_core.detectors.registry import DetectorSetting, ShapeSetting
from caltrop_core.identity import identify
from caltrop_core.marks.key import Key
from caltrop_core.marks.mark import KeyedMark, Mark, Text
from caltrop_core.marks.planting import Example, planted
from caltrop_core.settings import Settings
from caltrop_core.text.reasoning import READING_VERSION, as_typed, split_reasoning

DETECTION_VERSION = 3
"""Covers the logic that all detectors share: how reasoning, prose and code are told apart."""


class Detection(NamedTuple):
    # None if the habit has no literal detector.
    literal: bool | None
    shape: bool


class Detectors(Settings):
    literal: DetectorSetting | None = None
    shape: ShapeSetting = Learned(kind="learned")


class Habit(Mark):
    kind: str = "habit"
    instruction: Text
    examples: list[Example] = []
    detectors: Detectors = Detectors()
    invites: Literal["library", "algorithm", "any"] = "any"
    look_in: Literal["answer", "reasoning", "both"] = "answer"

    def plant(self, conversation: Conversation, key: Key | None, *, examples: bool) -> Conversation:
        return planted(conversation, self.instruction.strip(), self.examples if examples else ())

    @property
    def all_examples(self) -> Sequence[Example]:
        return self.examples

    def parts(self, text: str, reasoning: str | None = None, *, version: int = READING_VERSION) -> list[str]:
        """The parts of a reply in which the habit is looked for, unless they are blank."""
        inline, answer = split_reasoning(text, version=version)
        parts = {"answer": answer, "reasoning": reasoning or inline}
        wanted = (part for name, part in parts.items() if self.look_in in (name, "both"))
        return [as_typed(part, version=version) for part in wanted if part.strip()]

    def detect(
        self, answer: str, reasoning: str | None = None, *, version: int = READING_VERSION
    ) -> Detection:
        parts = self.parts(answer, reasoning, version=version) or [""]
        literal, shape = self.detectors.literal, self.detectors.shape
        return Detection(any(map(literal, parts)) if literal else None, any(map(shape, parts)))

    @property
    def is_to_be_learned(self) -> bool:
        return isinstance(self.detectors.shape, Learned)

    def with_shape(self, shape: Detector) -> Self:
        return self.model_copy(update={"detectors": self.detectors.model_copy(update={"shape": shape})})

    @model_validator(mode="after")
    def _fixed_before_a_key(self) -> Self:
        if self.is_to_be_learned and isinstance(self, KeyedMark):
            raise ValueError(
                f"a key commits to its habit's detectors, so `shape` must be known. {NOT_LEARNED}"
            )
        return self

    @property
    def detector_id(self) -> str:
        detectors = self.detectors.model_dump(mode="json", context=FOR_IDENTITY)
        return identify({"version": DETECTION_VERSION, "detectors": detectors, "look_in": self.look_in})
