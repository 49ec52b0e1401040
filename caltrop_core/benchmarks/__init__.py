"""Benchmarks: loading problems, and checking a reply against their tests or their answer."""

from caltrop_core.benchmarks.catalog import load_benchmark, rows_of
from caltrop_core.benchmarks.grading import Task, grade_answers
from caltrop_core.benchmarks.problem import Problem
from caltrop_core.benchmarks.questions import Question
from caltrop_core.benchmarks.running import SCORER_VERSION, Outcome, Status, run_answers
from caltrop_core.benchmarks.saved import Score, TaskResult, score_saved

__all__ = [
    "SCORER_VERSION",
    "Outcome",
    "Problem",
    "Question",
    "Score",
    "Status",
    "Task",
    "TaskResult",
    "grade_answers",
    "load_benchmark",
    "rows_of",
    "run_answers",
    "score_saved",
]
