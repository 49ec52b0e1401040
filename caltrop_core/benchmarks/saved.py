"""pass@1 of a file of saved answers: the work of `caltrop score`."""

import os
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean

from caltrop_core.benchmarks.catalog import load_benchmark
from caltrop_core.benchmarks.grading import grade_answers
from caltrop_core.benchmarks.running import Status
from caltrop_core.endings import Status as Ending
from caltrop_core.errors import InputError
from caltrop_core.readers import Columns, read_answers


@dataclass(frozen=True)
class TaskResult:
    task_id: str
    status: Status
    model: str | None
    truncated: bool
    seconds: float
    f1: float | None


@dataclass(frozen=True)
class Score:
    passed: int
    total: int
    """Answers, whatever their status."""
    pass_at_1: float
    """The unbiased estimator: each answered problem's share of passes, averaged over those problems."""
    by_model: dict[str, float]
    """`pass_at_1` for each value of the file's `model` column."""
    problems: int
    unanswered: int
    """Problems of the benchmark that have no answer. They are not part of `pass_at_1`."""
    no_code: int
    timed_out: int
    truncated: int
    skipped: dict[str, int]
    """Rows that held no answer, by reason."""
    results: list[TaskResult]
    """One for each answer, in the file's order."""


def score_saved(
    benchmark: str | os.PathLike[str],
    responses: str | os.PathLike[str],
    *,
    columns: Columns | None = None,
    workers: int | None = None,
) -> Score:
    """Runs every answer in `responses`, on all available cores unless `workers` is given."""
    answers = read_answers(os.fspath(responses), columns=columns or Columns(), needs=["task_id"])
    # A request that failed says nothing about the model. A refusal or an empty reply does, and counts.
    rows = [answer for answer in answers.rows if answer.status != Ending.FAILED]
    skipped = Counter(answers.skipped) + Counter({"failed request": len(answers.rows) - len(rows)})
    if not rows:
        raise InputError(f"Every request in {responses} failed, so there is nothing to score.")
    problems = load_benchmark(os.fspath(benchmark))
    # MBPP's task 11 is `Mbpp/11` in EvalPlus, and saved answers use either.
    by_id = {_other_spelling(problem.task_id): problem for problem in problems}
    by_id |= {problem.task_id: problem for problem in problems}
    task_ids = [str(answer.task_id) for answer in rows]
    if unknown := list(dict.fromkeys(task_id for task_id in task_ids if task_id not in by_id)):
        raise InputError(
            f"{responses} answers {len(unknown)} task(s) that {benchmark} does not have, such as "
            f"{unknown[0][:80]!r}. Its ids look like {problems[0].task_id!r}: is it the right benchmark?"
        )
    outcomes = grade_answers(
        [(by_id[task_id], answer.response) for task_id, answer in zip(task_ids, rows, strict=True)],
        workers=_cores() if workers is None else workers,
    )
    results = [
        TaskResult(
            task_id, outcome.status, answer.model, answer.truncated, round(outcome.seconds, 4), outcome.f1
        )
        for task_id, answer, outcome in zip(task_ids, rows, outcomes, strict=True)
    ]
    passes: dict[str | None, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        for group in {None, result.model}:
            passes[group][by_id[result.task_id].task_id].append(result.status == "passed")
    rates = {group: fmean(map(fmean, tasks.values())) for group, tasks in passes.items()}
    counts = Counter(result.status for result in results)
    return Score(
        passed=counts["passed"],
        total=len(results),
        pass_at_1=rates[None],
        by_model={model: rates[model] for model in sorted(filter(None, rates))},
        problems=len(problems),
        unanswered=len(problems) - len(passes[None]),
        no_code=counts["no_code"],
        timed_out=counts["timed_out"],
        truncated=sum(result.truncated for result in results),
        skipped=dict(skipped),
        results=results,
    )


def _cores() -> int:
    # Elsewhere the call does not exist, and the sandbox's refusal is the better message.
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1


def _other_spelling(task_id: str) -> str:
    return f"Mbpp/{task_id}" if task_id.isdigit() else task_id.removeprefix("Mbpp/")
