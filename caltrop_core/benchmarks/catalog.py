"""Finds a benchmark by its name or its file."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from caltrop_core.benchmarks.formats import read_problem
from caltrop_core.benchmarks.grading import Task
from caltrop_core.benchmarks.questions import check_of, is_question, read_question
from caltrop_core.errors import InputError
from caltrop_core.plugins import find
from caltrop_core.readers import read_records
from caltrop_core.readers.columns import folded

Benchmark = Callable[[], Iterable[Task]]
"""What an entry point in the group `caltrop.benchmarks` names."""

SOURCES = {
    "humaneval": "hf:openai/openai_humaneval::test",
    "humaneval-plus": "hf:evalplus/humanevalplus::test",
    "mbpp": "hf:google-research-datasets/mbpp:full:test",
    "mbpp-sanitized": "hf:google-research-datasets/mbpp:sanitized:test",
    "mbpp-plus": "hf:evalplus/mbppplus::test",
    "gsm8k": "hf:openai/gsm8k:main:test",
    "hotpotqa": "hf:hotpotqa/hotpot_qa:distractor:validation",
    "algorithms": "builtin:algorithms",
    "python-dev": "builtin:python-dev",
    "python-test": "builtin:python-test",
}


def load_benchmark(name_or_file: str, *, relative_to: Path = Path()) -> list[Task]:
    """Loads a named benchmark, a file of problems or `hf:DATASET`. None of its code runs here."""
    if any(mark in name_or_file for mark in "./:"):
        problems = _read(name_or_file, relative_to)
    else:
        named: dict[str, Benchmark] = {
            name: partial(_read, source, Path()) for name, source in SOURCES.items()
        }
        problems = list(find("caltrop.benchmarks", name_or_file, named)())
    if not problems:
        raise InputError(f"{name_or_file} holds no problems. Check that it is the right file.")
    seen = set()
    for problem in problems:
        if problem.task_id in seen:
            raise InputError(f"{name_or_file} has two problems named {problem.task_id!r}. Rename one.")
        seen.add(problem.task_id)
    return problems


def rows_of(problems: Iterable[Task]) -> dict[str, dict[str, Any]]:
    """Each prompt with its problem's other fields, as a file of prompts would give them."""
    return {problem.prompt: folded(asdict(problem)) for problem in problems}


def _read(source: str, relative_to: Path) -> list[Task]:
    records = read_records(source, relative_to=relative_to)
    problems: list[Task] = []
    is_spreadsheet = not {".csv", ".tsv"}.isdisjoint(Path(source.lower()).suffixes)
    question = partial(read_question, usual=check_of(records.rows), is_spreadsheet=is_spreadsheet)
    for index, row in enumerate(records.rows):
        try:
            problems.append(question(row) if is_question(row) else read_problem(row))
        except InputError as error:
            raise InputError(f"{records.where(index)}: {error}") from None
    return problems
