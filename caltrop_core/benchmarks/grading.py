"""The outcome of an answer, to a problem of any domain."""

from collections.abc import Sequence

from caltrop_core.benchmarks.problem import Problem
from caltrop_core.benchmarks.questions import Question, grade
from caltrop_core.benchmarks.running import Outcome, run_answers
from caltrop_core.extras import require_extra

Task = Problem | Question


def grade_answers(pairs: Sequence[tuple[Task, str]], *, workers: int) -> list[Outcome]:
    code = [(task, reply) for task, reply in pairs if isinstance(task, Problem)]
    if len(code) < len(pairs):
        require_extra("domains", needed_for="Checking answers to questions")
    ran = iter(run_answers(code, workers=workers))
    return [next(ran) if isinstance(task, Problem) else grade(task, reply) for task, reply in pairs]
