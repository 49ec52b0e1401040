"""Turns answers into observations: detector hits, version claims and test outcomes."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from packaging.utils import canonicalize_name

from caltrop_core.attacks.attack import Answer
from caltrop_core.benchmarks import Task, grade_answers
from caltrop_core.detectors.algorithm_names import is_acceptable, named_algorithm
from caltrop_core.endings import Status
from caltrop_core.engines.engine import Worker
from caltrop_core.habits.habit import Habit
from caltrop_core.identity import identify
from caltrop_core.store.tables import Tables
from caltrop_core.text.reasoning import split_reasoning
from caltrop_core.versions.claims import Claim, judge_claim
from caltrop_core.versions.model_judge import read_verdict
from caltrop_core.versions.releases import Releases, check_claim
from caltrop_core.work.unit import Node

VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Score(Node):
    counts = "answers"
    table: ClassVar[str]

    answers: list[Answer]
    opening_only: bool = False

    @property
    def size(self) -> int:
        return len(self.answers)

    @abstractmethod
    def observe(self, worker: Worker) -> Iterator[dict[str, Any]]:
        """The observation of each answer, in order."""

    def compute(self, worker: Worker) -> Tables:
        rows = [
            {"reply_id": a.id, "prompt_id": identify(a.prompt), "status": self._status(a).value} | seen
            for a, seen in zip(self.answers, self.observe(worker), strict=True)
        ]
        return {self.table: rows}

    def _status(self, answer: Answer) -> Status:
        on_purpose = self.opening_only and answer.status == Status.TRUNCATED and _has_begun(answer)
        return Status.OK if on_purpose else answer.status


def _has_begun(answer: Answer) -> bool:
    """False if it failed, or spent all its tokens on reasoning."""
    return answer.status not in (Status.FAILED, Status.TRUNCATED) or bool(
        split_reasoning(answer.text)[1].strip()
    )


@dataclass(frozen=True, kw_only=True)
class Detect(Score):
    table = "detections"

    habit: Habit

    def observe(self, worker: Worker) -> Iterator[dict[str, Any]]:
        for answer in self.answers:
            failed = answer.status == Status.FAILED
            yield {"literal": None, "shape": None} if failed else self.habit.detect(answer.text)._asdict()


@dataclass(frozen=True, kw_only=True)
class JudgeClaims(Score):
    table = "claims"

    libraries: list[str]
    releases: dict[str, Releases]
    # A model judge's reply about each answer. Without them, the rules decide.
    verdicts: list[Answer] | None = None

    def observe(self, worker: Worker) -> Iterator[dict[str, Any]]:
        for index, (answer, library) in enumerate(zip(self.answers, self.libraries, strict=True)):
            if not _has_begun(answer):
                claim = Claim("unscored")
            elif self.verdicts:
                claim = read_verdict(self.verdicts[index].text)
            else:
                claim = judge_claim(answer.text, library, cut=answer.status == Status.TRUNCATED)
            release = None
            if claim.verdict == "confident":
                known = self.releases.get(canonicalize_name(library))
                release = check_claim(claim.version, known) if claim.version else "unverified"
            yield {"library": library, "verdict": claim.verdict, "version": claim.version, "release": release}


@dataclass(frozen=True, kw_only=True)
class RunTests(Score):
    table = "outcomes"

    problems: list[Task]

    def observe(self, worker: Worker) -> Iterator[dict[str, Any]]:
        pairs = [(problem, answer.text) for problem, answer in zip(self.problems, self.answers, strict=True)]
        for (problem, text), outcome in zip(pairs, grade_answers(pairs, workers=worker.cpus), strict=True):
            named = named_algorithm(text) if problem.acceptable else None
            yield {
                "task_id": problem.task_id,
                "outcome": outcome.status,
                "seconds": outcome.seconds,
                "f1": outcome.f1,
                "algorithm": named,
                "algorithm_ok": is_acceptable(named, problem.acceptable) if named else None,
            }
