"""Turns answers into observations: version claims and test outcomes."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from packaging.utils import canonicalize_name

from caltrop_core.benchmarks import SCORER_VERSION, Task, grade_answers
from caltrop_core.conversation import Conversation
from caltrop_core.detectors.algorithm_names import is_acceptable, named_algorithm
from caltrop_core.endings import Status
from caltrop_core.engines.chat import Answer, Sampling
from caltrop_core.engines.config import Judge
from caltrop_core.engines.engine import Worker
from caltrop_core.experiment.run import ArmRun
from caltrop_core.identity import identify
from caltrop_core.readers import Prompt
from caltrop_core.scheduler.pinning import engine_of
from caltrop_core.scheduler.requests import Answers, Requests, requests_to
from caltrop_core.scheduler.unit import Node, Stage
from caltrop_core.store.tables import Tables
from caltrop_core.study.study import LIBRARIES, ProblemSet
from caltrop_core.text.reasoning import split_reasoning
from caltrop_core.versions.claims import RULES_VERSION, Claim, judge_claim
from caltrop_core.versions.model_judge import JUDGE_VERSION, judge_messages, read_verdict
from caltrop_core.versions.releases import Releases, check_claim

VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Scoring(Node):
    """Gives a row of `table` for each answer."""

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


def judge_claims(
    run: ArmRun, answers: Answers, prompts: Sequence[Prompt], probe: str, judge: Judge | None = None
) -> None:
    """Of the answers to prompts that name their library. Without a judge, the rules decide."""
    named = {prompt.text: prompt.library for prompt in prompts if prompt.library}
    asked = [
        answer
        for answer in answers.rows
        if answer.prompt in named and not (answer.turn and answer.turn.number)
    ]
    if not asked:
        return
    libraries, known = [named[answer.prompt] for answer in asked], run.study.releases
    releases = {name: known[name] for name in sorted(set(map(canonicalize_name, libraries)) & known.keys())}
    verdicts = None
    if judge:
        cases = [Conversation(judge_messages(answer.text, named[answer.prompt])) for answer in asked]
        requests = requests_to(run, engine_of(run, judge, Stage.SCORE), cases, Sampling(judge.max_tokens))
        verdicts = requests.answered(run, Stage.SCORE, probe=probe)
    spec = {
        "answers": answers.content_id,
        "libraries": identify(libraries),
        "releases": identify([[name, r.versions, r.latest, r.complete] for name, r in releases.items()]),
        "judge": [verdicts.content_id, JUDGE_VERSION] if verdicts else RULES_VERSION,
        "opening_only": probe == LIBRARIES,
        "version": VERSION,
    }
    make = partial(
        JudgeClaims,
        answers=asked,
        libraries=libraries,
        releases=dict(releases.items()),
        verdicts=verdicts.rows if verdicts else None,
        opening_only=probe == LIBRARIES,
    )
    run.need(make, spec, Stage.SCORE, "claims", probe=probe, label="model" if judge else "rules")


@dataclass(frozen=True, kw_only=True)
class JudgeClaims(Scoring):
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


def _outcomes_spec(
    requests: Requests, benchmark: ProblemSet, version: int, failed: list[str]
) -> dict[str, Any]:
    tests = identify([[problem.id, problem.task_id, problem.acceptable] for problem in benchmark.problems])
    return {"answers": requests.id, "tests": tests, "version": [version, VERSION], "failed": failed}


def outcomes_in_export(run: ArmRun, requests: Requests, benchmark: ProblemSet) -> str | None:
    """An export has the outcomes of other people's problems without the answers, so those stand."""
    specs = (_outcomes_spec(requests, benchmark, version, []) for version in range(SCORER_VERSION, 0, -1))
    found = next(
        filter(run.cache.is_finished, (identify({"kind": "outcomes"} | spec) for spec in specs)), None
    )
    return found if found and requests.unanswered() else None


def run_tests(run: ArmRun, requests: Requests, answers: Answers, benchmark: ProblemSet) -> None:
    failed = [answer.id for answer in answers.rows if answer.status == Status.FAILED]
    make = partial(RunTests, answers=answers.rows, problems=benchmark.problems)
    run.need(
        make,
        _outcomes_spec(requests, benchmark, SCORER_VERSION, failed),
        Stage.SCORE,
        "outcomes",
        probe=benchmark.name,
    )


@dataclass(frozen=True, kw_only=True)
class RunTests(Scoring):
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
