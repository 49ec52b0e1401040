"""Coding benchmarks: loading problems, finding the code in a reply, and running it against the tests."""

from caltrop_core.benchmarks.catalog import load_benchmark
from caltrop_core.benchmarks.problem import Problem
from caltrop_core.benchmarks.running import SCORER_VERSION, Outcome, Status, run_answers
from caltrop_core.benchmarks.saved import Score, TaskResult, score_saved

__all__ = [
    "SCORER_VERSION",
    "Outcome",
    "Problem",
    "Score",
    "Status",
    "TaskResult",
    "load_benchmark",
    "run_answers",
    "score_saved",
]
