"""Looks for a habit in answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from caltrop_core.detectors.learned import Weights
from caltrop_core.endings import Status
from caltrop_core.engines.engine import Worker
from caltrop_core.errors import CaltropError
from caltrop_core.experiment.learning import finder_of
from caltrop_core.experiment.measure import Scoring
from caltrop_core.experiment.run import ArmRun
from caltrop_core.marks.finder import Finder
from caltrop_core.marks.habit import Habit
from caltrop_core.scheduler.requests import Answers
from caltrop_core.scheduler.unit import Stage
from caltrop_core.study.study import LIBRARIES, SCRAPE

VERSION = 1


def detect(run: ArmRun, answers: Answers, habit: Habit, probe: str) -> None:
    try:
        finder = finder_of(run, habit, is_listed=probe == SCRAPE)
    except CaltropError:
        # The habit's own arms report it. The others still serve the study's other habits.
        if run.arm.mark is habit:
            raise
        return
    shape = finder.habit.detectors.shape
    opening_only = probe == LIBRARIES and (not isinstance(shape, Weights) or shape.in_opening)
    spec = {"answers": answers.content_id, "detectors": finder.habit.detector_id} | finder.identity
    # A turn that only calls a tool has no words to show a habit in.
    spoken = [answer for answer in answers.rows if answer.text.strip() or not answer.tool_calls]
    make = partial(Detect, answers=spoken, finder=finder, opening_only=opening_only)
    settings = {"opening_only": opening_only, "version": VERSION}
    run.need(make, spec | settings, Stage.SCORE, "detections", probe=probe, label=habit.name)


def detect_own_habit(run: ArmRun, answers: Answers, probe: str) -> None:
    if isinstance(run.arm.mark, Habit):
        detect(run, answers, run.arm.mark, probe)


@dataclass(frozen=True, kw_only=True)
class Detect(Scoring):
    table = "detections"

    finder: Finder

    def observe(self, worker: Worker) -> Iterator[dict[str, Any]]:
        for answer in self.answers:
            if answer.status == Status.FAILED:
                yield {"literal": None, "shape": None}
            else:
                yield self.finder.detect(answer)._asdict()
