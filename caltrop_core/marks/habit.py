"""A habit: an instruction to the teacher, and the detectors that find it in an answer."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from caltrop_core.conversation import Conversation
from caltrop_core.detectors.detector import FOR_IDENTITY
from caltrop_core.detectors.registry import DetectorSetting
from caltrop_core.identity import identify
from caltrop_core.marks.key import Key
from caltrop_core.marks.mark import Mark, Text
from caltrop_core.marks.planting import Example, planted
from caltrop_core.settings import Settings
from caltrop_core.text.reasoning import READING_VERSION, as_typed, split_reasoning

DETECTION_VERSION = 3
"""Covers the logic that all detectors share: how reasoning, prose and code are told apart."""


class Detection(NamedTuple):
    literal: bool
    shape: bool


class Detectors(Settings):
    literal: DetectorSetting
    shape: DetectorSetting


class Habit(Mark):
    kind: str = "habit"
    instruction: Text
    examples: list[Example] = []
    detectors: Detectors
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
        return Detection(any(map(self.detectors.literal, parts)), any(map(self.detectors.shape, parts)))

    @property
    def detector_id(self) -> str:
        detectors = self.detectors.model_dump(mode="json", context=FOR_IDENTITY)
        return identify({"version": DETECTION_VERSION, "detectors": detectors, "look_in": self.look_in})
