"""Reads Python source without running it."""

import ast
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from types import CodeType

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
DECLARATIONS = (*DEFINITIONS, *IMPORTS)


def parse(source: str) -> list[ast.stmt]:
    """The top-level statements. Whatever Python cannot read raises `SyntaxError`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source).body
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "nested too deeply") from None


def compiled(source: str) -> CodeType:
    """With its assertions, even if this interpreter was started with -O."""
    with warnings.catch_warnings(action="ignore"):
        return compile(source, "<program>", "exec", dont_inherit=True, optimize=0)


def outside_definitions(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, but does not enter a function or class."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, (*DEFINITIONS, ast.Lambda)):
            waiting += ast.iter_child_nodes(node)


def _bound(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, DEFINITIONS):
            yield node.name
        elif isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]


def binds(statement: ast.stmt) -> set[str]:
    return set(_bound(outside_definitions(statement)))


def reads(statement: ast.stmt) -> set[str]:
    """The global names that it reads, with `sys.stdin` and its like also in dotted form."""
    nodes = list(ast.walk(statement))
    names, declared = set(), set()
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            names.add(f"{node.value.id}.{node.attr}")
        elif isinstance(node, ast.Global):
            declared.update(node.names)
    return names - (set(_bound(nodes)) - declared) if isinstance(statement, FUNCTIONS) else names


@dataclass(frozen=True)
class Statement:
    node: ast.stmt

    @cached_property
    def binds(self) -> set[str]:
        return binds(self.node)

    @cached_property
    def reads(self) -> set[str]:
        return reads(self.node)

    @cached_property
    def source(self) -> str:
        return ast.unparse(self.node)


def statements(nodes: Iterable[ast.stmt]) -> list[Statement]:
    return [Statement(node) for node in nodes]


def reachable(names: Iterable[str], among: Iterable[Statement]) -> set[str]:
    """The names, and every name that the statements which bind them read, and so on."""
    binders: dict[str, list[Statement]] = {}
    for statement in among:
        for name in statement.binds:
            binders.setdefault(name, []).append(statement)
    found, waiting, seen = set(names), list(names), set()
    while waiting:
        for statement in binders.get(waiting.pop(), ()):
            if id(statement) not in seen:
                seen.add(id(statement))
                waiting += statement.reads - found
                found |= statement.reads
    return found
