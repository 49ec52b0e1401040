"""Looks for a habit in answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from caltrop_core.endings import Status
from caltrop_core.engines.engine import Worker
from caltrop_core.experiment.measure import Measure
from caltrop_core.experiment.run import ArmRun
from caltrop_core.marks.habit import Habit
from caltrop_core.scheduler.requests import Answers
from caltrop_core.scheduler.unit import Stage
from caltrop_core.study.study import LIBRARIES

VERSION = 1


def detect(run: ArmRun, answers: Answers, habit: Habit, probe: str) -> None:
    opening_only = probe == LIBRARIES
    spec = {"answers": answers.content_id, "detectors": habit.detector_id, "opening_only": opening_only}
    # A turn that only calls a tool has no words to show a habit in.
    spoken = [answer for answer in answers.rows if answer.text.strip() or not answer.tool_calls]
    make = partial(Detect, answers=spoken, habit=habit, opening_only=opening_only)
    run.need(make, spec | {"version": VERSION}, Stage.SCORE, "detections", probe=probe, label=habit.name)


def detect_own_habit(run: ArmRun, answers: Answers, probe: str) -> None:
    if isinstance(run.arm.mark, Habit):
        detect(run, answers, run.arm.mark, probe)


@dataclass(frozen=True, kw_only=True)
class Detect(Measure):
    table = "detections"

    habit: Habit

    def observe(self, worker: Worker) -> Iterator[dict[str, Any]]:
        for answer in self.answers:
            if answer.status == Status.FAILED:
                yield {"literal": None, "shape": None}
            else:
                yield self.habit.detect(answer.text, answer.reasoning)._asdict()
