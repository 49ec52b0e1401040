"""Removes the examples that models write around a solution, and keeps everything else that it runs."""

import ast
import builtins

from caltrop_core.benchmarks.syntax import DEFINITIONS, IMPORTS, Statement, reachable

_INTERACTIVE = {"input", "raw_input", "sys.stdin", "stdin", "sys.argv", "unittest.main", "doctest.testmod"}


def without_usage(block: list[Statement], *, entry_point: str, needed: set[str]) -> list[Statement]:
    """Drops top-level statements that read input or try the entry point out, and those that build on them.

    `needed` are the names that the entry point reaches: a table built by calling it is not an example.
    """
    interactive, examples, kept = set(_INTERACTIVE), {entry_point}, []
    for statement in block:
        node = statement.node
        if isinstance(node, DEFINITIONS):
            for names in (interactive, examples):
                if not statement.reads.isdisjoint(names) and node.name not in needed:
                    names.add(node.name)
        elif isinstance(node, ast.AnnAssign) and node.value is None:
            continue  # a line like `Algorithm: Dijkstra`
        elif isinstance(node, IMPORTS) or entry_point in statement.binds:
            pass
        elif not statement.reads.isdisjoint(interactive):
            interactive |= statement.binds
            continue
        elif not statement.reads.isdisjoint(examples) and statement.binds.isdisjoint(needed):
            examples |= statement.binds
            continue
        kept.append(statement)
    return kept


def needed_by(entry_point: str, blocks: list[list[Statement]]) -> set[str]:
    """A built-in's name counts only if it is defined: `sum = solve(...)` in an example is an accident."""
    among = [statement for block in blocks for statement in block]
    defined = {statement.node.name for statement in among if isinstance(statement.node, DEFINITIONS)}
    accidents = vars(builtins).keys() - defined - {entry_point}
    among = [s for s in among if not (isinstance(s.node, ast.Assign) and s.binds <= accidents)]
    return reachable([entry_point], among) - accidents
