"""Parts a solution from the example that follows it.

`TABLE[3] = 6` after a function may be its set-up or part of an example, and no reading of the source can
tell. So each place where the solution may end gives one program, and the tests decide.
"""

import ast
import builtins
import re
from itertools import takewhile

from caltrop_core.benchmarks.syntax import DECLARATIONS, DEFINITIONS, Statement

Block = list[Statement]
MAX_PROGRAMS = 40
_EXIT = re.compile(r"(?:sys\.|os\._)?(?:exit|quit)\(\w*\)|raise SystemExit.*")
_SHOWS = re.compile(r"print\(|assert |if __name__ == '__main__'")
_INPUT = {"input", "raw_input", "sys.stdin"}


def programs(entry_point: str, earlier: list[Block], solution: Block, later: list[Block]) -> list[list[str]]:
    """The shortest program, the longest, then those between. Each is a list of sources to run in order."""
    before_use = takewhile(lambda s: entry_point not in s.reads - s.binds, solution)
    if any(_EXIT.fullmatch(s.source) for s in before_use):
        return []
    binders = [place for place, s in enumerate(solution) if entry_point in s.binds]
    end = 1 + max((p for p in binders if isinstance(solution[p].node, DEFINITIONS)), default=binders[-1])
    own = {name for s in solution for name in s.binds}
    future = "".join(f"{s.source}\n" for s in solution if s.source.startswith("from __future__"))
    head = [_optional(s) for s in _supplied(entry_point, earlier, solution, later) if _matters(s)]
    head += [s.source if _declares(s) else _optional(s) for s in solution[:end] if _matters(s)]
    rest = [s for block in later for s in block if not (_declares(s) and s.binds & own)]
    tail = [(s, future + _optional(s)) for s in solution[end:] + rest if _matters(s)]
    # Functions and classes are in every program, so that the last version of a helper counts.
    cuts = [place for place, (s, _) in enumerate(tail) if not isinstance(s.node, DEFINITIONS)]
    start = future + "\n".join(head)
    return [
        [start, *(code for p, (s, code) in enumerate(tail) if p < cut or isinstance(s.node, DEFINITIONS))]
        for cut in [*cuts[:1], len(tail), *cuts[1 : MAX_PROGRAMS - 1]]
    ]


def _supplied(entry_point: str, earlier: list[Block], solution: Block, later: list[Block]) -> Block:
    """What other blocks hold for the names that the solution lacks, directly or through its helpers."""
    blocks = earlier + [list(filter(_declares, block)) for block in later]
    # `sum = solve(...)` in an example shadows a built-in by accident.
    blocks = [[s for s in b if _declares(s) or s.binds.isdisjoint(vars(builtins))] for b in blocks]
    blocks = [[s for s in block if entry_point not in s.binds] for block in blocks]
    supplier = {name: place for place, block in enumerate(blocks) for s in block for name in s.binds}
    chosen: set[int] = set()
    waiting, own = [solution], {name for s in solution for name in s.binds}
    while waiting:
        lacking = {"*"}.union(*(s.reads for s in waiting.pop())) - own
        found = {supplier[name] for name in lacking if name in supplier} - chosen
        chosen |= found
        waiting += [blocks[place] for place in found]
    return [s for place in sorted(chosen) for s in blocks[place]]


def _declares(statement: Statement) -> bool:
    return isinstance(statement.node, DECLARATIONS)


def _matters(statement: Statement) -> bool:
    """False for what cannot be set-up, and for `__future__` imports, which have to come first."""
    if _declares(statement):
        return not statement.source.startswith("from __future__")
    is_value = isinstance(statement.node, ast.Expr) and not statement.reads
    return not (is_value or _SHOWS.match(statement.source) or statement.reads & _INPUT)


def _optional(statement: Statement) -> str:
    """An example may raise or exit. If set-up does, the tests fail for want of it."""
    ignore = ast.ExceptHandler(None, None, [ast.Pass()])
    return ast.unparse(ast.Try([statement.node], [ignore], [], []))
