"""One problem of a benchmark."""

import ast
from dataclasses import dataclass, field
from functools import cached_property

from caltrop_core.benchmarks.syntax import DEFINITIONS, parse, reachable, statements
from caltrop_core.errors import InputError
from caltrop_core.identity import identify


@dataclass(frozen=True, kw_only=True)
class Problem:
    """`starter`, the answer's code and `tests` run in that order, in one module."""

    task_id: str
    prompt: str
    """The chat message that the model gets."""
    entry_point: str
    """The function or class that the answer must define."""
    tests: str = field(repr=False)
    starter: str = field(default="", repr=False)
    """Imports and helpers. If it ends in the entry point's signature, a body alone is an answer too."""
    reference: str = field(default="", repr=False)
    """A solution, used to set the time limit."""
    acceptable: tuple[str, ...] = ()
    """Names of the algorithms that solve it."""

    def __post_init__(self) -> None:
        if not _checks_something(parse_part(self.tests, "tests")):
            raise InputError(
                "the tests check nothing, so any answer would pass. "
                "Write `assert` statements, at the top level or in a function that is called."
            )
        parse_part(self.starter, "starter code")

    @cached_property
    def id(self) -> str:
        """A hash of all that decides an answer's outcome. The prompt and the labels do not."""
        return identify([self.entry_point, self.starter, self.tests, self.reference])


def parse_part(source: str, part: str) -> list[ast.stmt]:
    try:
        return parse(source)
    except SyntaxError as error:
        raise InputError(
            f"line {error.lineno} of the {part} is not Python ({error.msg}). Correct it."
        ) from None


def _checks_something(tests: list[ast.stmt]) -> bool:
    run = [node for node in tests if not isinstance(node, DEFINITIONS)]
    if any(map(_has_check, run)):
        return True
    definitions = [node for node in tests if isinstance(node, DEFINITIONS)]
    called = {name for statement in statements(run) for name in statement.reads}
    called = reachable(called, statements(definitions))
    return any(node.name in called and _has_check(node) for node in definitions)


def _has_check(statement: ast.stmt) -> bool:
    return any(
        isinstance(node, (ast.Assert, ast.Raise))
        or (isinstance(node, ast.Attribute) and node.attr.startswith("assert"))
        for node in ast.walk(statement)
    )
