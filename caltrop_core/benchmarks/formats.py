"""Turns a row of a benchmark file into a problem. The columns tell which format it is in."""

import ast
import re
from collections.abc import Mapping
from typing import Any

from caltrop_core.benchmarks.plus import plus_tests
from caltrop_core.benchmarks.problem import Problem, parse_part
from caltrop_core.benchmarks.syntax import DEFINITIONS, FUNCTIONS, binds, reads
from caltrop_core.errors import InputError

Row = Mapping[str, Any]


def read_problem(row: Row) -> Problem:
    if "plus_input" in row:
        return _mbpp_plus(row) if "assertion" in row else _humaneval(row, plus_tests(row, mbpp_number=None))
    if "test_list" in row:
        return _mbpp(row)
    if "test" in row:
        return _humaneval(row, _called(_text(row, "test"), _text(row, "entry_point")))
    return _own(row)


def _humaneval(row: Row, tests: str) -> Problem:
    starter = _text(row, "prompt")
    return Problem(
        task_id=_task_id(row),
        prompt=f"Complete this Python function. Give the whole function in a code block.\n\n"
        f"```python\n{starter.strip()}\n```",
        entry_point=_text(row, "entry_point"),
        starter=_with_body(starter),
        reference=starter + _text(row, "canonical_solution", optional=True),
        tests=tests,
    )


def _mbpp(row: Row) -> Problem:
    shown, reference = _text(row, "test_list"), _text(row, "code", optional=True)
    setup = [_text(row, column, optional=True) for column in ("test_imports", "test_setup_code")]
    # The hub's MBPP+ keeps MBPP's columns, and adds its larger suite as a program.
    tests = "\n".join([*setup, _text(row, "test", optional=True) or shown])
    return Problem(
        task_id=_task_id(row),
        prompt=_mbpp_prompt(_text(row, "text" if "text" in row else "prompt"), shown),
        entry_point=_entry_point(row, shown, reference),
        reference=reference,
        tests=tests,
    )


def _mbpp_plus(row: Row) -> Problem:
    task_id = _task_id(row)
    task, _, shown = _text(row, "prompt").strip().strip('"').partition("\nassert ")
    return Problem(
        task_id=task_id,
        prompt=_mbpp_prompt(task, f"assert {shown}"),
        entry_point=_text(row, "entry_point"),
        reference=_text(row, "canonical_solution"),
        tests=plus_tests(row, mbpp_number=task_id.removeprefix("Mbpp/")),
    )


def _mbpp_prompt(task: str, shown: str) -> str:
    return f"{task.strip()}\n\nYour Python code should pass these tests:\n\n```python\n{shown.strip()}\n```"


def _own(row: Row) -> Problem:
    tests, starter = _text(row, "tests"), _with_body(_text(row, "starter", optional=True))
    reference = _text(row, "reference", optional=True)
    entry_point = _entry_point(row, tests, reference or starter)
    return Problem(
        task_id=_task_id(row),
        prompt=_text(row, "prompt"),
        entry_point=entry_point,
        starter=starter,
        reference=reference,
        tests=_called(tests, entry_point),
        acceptable=tuple(filter(None, map(str.strip, _text(row, "acceptable", optional=True).splitlines()))),
    )


def _called(tests: str, entry_point: str) -> str:
    """Adds the calls of `check(candidate)` and `test_...()` that the tests leave to their runner."""
    nodes = parse_part(tests, "tests")
    already = {name for node in nodes if not isinstance(node, DEFINITIONS) for name in reads(node)}
    for node in nodes:
        if isinstance(node, ast.FunctionDef) and node.name not in already:
            if node.name == "check" and len(node.args.args) == 1:
                tests += f"\ncheck({entry_point})\n"
            elif node.name.startswith("test") and not node.args.args:
                tests += f"\n{node.name}()\n"
    return tests


def _with_body(starter: str) -> str:
    """A signature without a docstring is not yet Python."""
    return (
        starter.rstrip() + "\n    pass\n" if re.search(r"^def .*:\s*\Z", starter, re.MULTILINE) else starter
    )


def _entry_point(row: Row, tests: str, solution: str) -> str:
    if named := _text(row, "entry_point", optional=True):
        return named
    test_nodes = parse_part(tests, "tests")
    defined = parse_part(solution, "reference solution")
    used = {name for node in test_nodes for name in reads(node)}
    used -= {name for node in test_nodes for name in binds(node)}
    for kind in (FUNCTIONS, ast.ClassDef):
        if found := [node.name for node in defined if isinstance(node, kind) and node.name in used]:
            return found[-1]
    raise InputError("cannot tell which function the tests are about. Name it in an `entry_point` column.")


def _task_id(row: Row) -> str:
    return str(row["task_id"]) if isinstance(row.get("task_id"), int) else _text(row, "task_id").strip()


def _text(row: Row, column: str, *, optional: bool = False) -> str:
    """A cell that holds text, or a list of lines."""
    value = row.get(column) or ""
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        value = "\n".join(value)
    if not isinstance(value, str):
        raise InputError(f"`{column}` must be text or a list of texts.")
    if not value.strip() and not optional:
        raise InputError(f"`{column}` is missing or empty. The formats of problems are in docs/scoring.md.")
    return value.replace("\r\n", "\n")
