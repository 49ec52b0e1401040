"""A habit's detectors as a study applies them."""

from dataclasses import dataclass
from functools import cached_property

from caltrop_core.engines.chat import Answer
from caltrop_core.identity import identify
from caltrop_core.marks.habit import Detection, Habit


@dataclass(frozen=True)
class Finder:
    habit: Habit
    # The ids of the prompts that its detector was learned from, and the habit with one that was not.
    seen: frozenset[str] = frozenset()
    second: Habit | None = None

    def detect(self, answer: Answer) -> Detection:
        habit = self.second if self.second and identify(answer.prompt) in self.seen else self.habit
        return habit.detect(answer.text, answer.reasoning)

    @cached_property
    def identity(self) -> dict[str, str]:
        """What decides its findings, besides the habit's `detector_id`."""
        return {"cross_fit": identify([self.second.detector_id, sorted(self.seen)])} if self.second else {}
