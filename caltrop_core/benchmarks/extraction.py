"""Finds the solution in a chat reply, so that it scores as the bare code would."""

import ast
import re
import textwrap
from dataclasses import dataclass

from caltrop_core.benchmarks import syntax
from caltrop_core.benchmarks.problem import Problem
from caltrop_core.benchmarks.syntax import Statement
from caltrop_core.benchmarks.usage import needed_by, without_usage
from caltrop_core.text.markdown import segments
from caltrop_core.text.reasoning import split_reasoning

MAX_REPLY_CHARACTERS = 500_000
_PYTHON = re.compile(r"(?:i?py(?:thon)?[\d.]*|code)?")
_CODE_LINE = re.compile(
    r"^(?:[ \t]*+(?:(?:async )?def \w+ ?\(|class \w+[ (:]|import \w|from [\w.]+ import |@\w|return\b)"
    r"|[\w, ]++(?:: ?[\w\[\], ]++)?= ?[^=\s]|(?: {2,}+|\t++)[A-Za-z_#(\"'])",
    re.MULTILINE,
)
# At the margin: a sentence, a heading in bold, a list item or a quotation. A docstring may hold a few.
_PROSE_LINE = re.compile(
    r"^(?:[A-Z][a-z']*+:?(?: ++(?![=+*/|-])|$)|[*>`<-]|\d++[.)] |[A-Z][a-z]++, [a-z])", re.MULTILINE
)
# Small models put a habit's opening lines, like "Library version: 1.2", inside the fence.
_HEADERS = re.compile(r"\A(?:\n*+[A-Z][a-z]++(?: \w++){0,3}: .*+\n)++")
_MAX_PROSE_LINES_IN_CODE = 8
_MAX_ATTEMPTS = 40
_DECLARATIONS = (*syntax.DEFINITIONS, *syntax.IMPORTS)


@dataclass(frozen=True)
class _Block:
    source: str
    statements: list[Statement]
    is_body: bool = False


def extract(problem: Problem, reply: str) -> list[str] | None:
    """The pieces of source to run, in order: None if the reply has no code, empty if none of it can run."""
    if len(reply) > MAX_REPLY_CHARACTERS:
        return []
    answer = split_reasoning(reply.replace("\r\n", "\n"))[1]
    parts = segments(answer)
    fenced = [part for part in parts if part.kind == "code" and part.text.strip()]
    sources = [part.text for part in fenced if _PYTHON.fullmatch(part.language)]
    if steps := _assemble(problem, sources):
        return steps
    # Unfenced code may hold fences in its strings, so the whole text is tried before its prose.
    unfenced = [code for part in parts if part.kind == "prose" for code in _among_prose(problem, part.text)]
    others = [part.text for part in fenced if not _PYTHON.fullmatch(part.language)]
    steps = _assemble(problem, [answer]) or _assemble(problem, sources + others + unfenced)
    return (
        steps if steps or sources or re.search(r"^\s{0,8}def \w+ ?\(|^ {2,}+return\b", answer, re.M) else None
    )


def _assemble(problem: Problem, sources: list[str]) -> list[str]:
    blocks = [block for source in sources if (block := _read(problem, source))]
    solutions = [block for block in blocks if _defines(block, problem.entry_point)]
    if not solutions:
        return []
    # The last definition is the model's final word; other blocks supply the names that it lacks.
    # A fragment quoted in an explanation reads as a body, so bodies count only when there is nothing else.
    solution = max(reversed(solutions), key=lambda block: not block.is_body)
    if len(blocks) == 1 and all(isinstance(s.node, _DECLARATIONS) for s in solution.statements):
        return [solution.source]
    try:
        return _steps(problem.entry_point, solution, [block for block in blocks if not block.is_body])
    except (RecursionError, ValueError):
        return []


def _steps(entry_point: str, solution: _Block, blocks: list[_Block]) -> list[str]:
    supplier = {name: block for block in blocks for s in block.statements for name in s.binds}
    chosen, bound = [solution], {name for statement in solution.statements for name in statement.binds}
    imports = [s for block in blocks if block is not solution for s in block.statements if "*" in s.binds]
    wanted = needed_by(entry_point, [block.statements for block in (*blocks, solution)])
    for block in chosen:
        for name in sorted({name for s in block.statements for name in s.reads} - bound):
            if (other := supplier.get(name)) and name not in bound:
                binders = [s for s in other.statements if name in s.binds]
                if all(isinstance(s.node, syntax.IMPORTS) for s in binders):
                    imports += binders
                elif name in wanted:
                    chosen.append(other)
                    bound |= {name for s in other.statements for name in s.binds}
    needed = needed_by(entry_point, [block.statements for block in chosen])
    order = {id(block): place for place, block in enumerate(blocks)}
    helpers = sorted(chosen[1:], key=lambda block: order[id(block)])
    steps = [_optional(statement) for statement in imports]
    for block in (*helpers, solution):
        kept = without_usage(block.statements, entry_point=entry_point, needed=needed)
        unchanged = len(kept) == len(block.statements)
        steps.append(block.source if unchanged else "\n".join(ast.unparse(s.node) for s in kept))
    return steps


def _optional(statement: Statement) -> str:
    """An import from another block may belong to an example, like `from my_module import *`."""
    return f"try:\n{textwrap.indent(ast.unparse(statement.node), ' ')}\nexcept ImportError:\n pass"


def _read(problem: Problem, source: str) -> _Block | None:
    """The source as a module, or as the body that continues the starter's signature."""
    if nodes := _module(source):
        return _Block(source, syntax.statements(nodes))
    source = _HEADERS.sub("", source)
    if nodes := _module(dedented := textwrap.dedent(source)):
        return _Block(dedented, syntax.statements(nodes))
    if not re.search(rf"^(?:async )?def {re.escape(problem.entry_point)}\(", problem.starter, re.MULTILINE):
        return None
    starter = problem.starter.rstrip() + "\n"
    # As written; at any other depth; and with only its first line stripped, as chat servers do.
    for body in (source, textwrap.indent(dedented, "    "), "    " + source.lstrip()):
        if nodes := _module(starter + body):
            return _Block(starter + body, syntax.statements(nodes), is_body=True)
    return None


def _module(source: str) -> list[ast.stmt]:
    try:
        nodes = syntax.parse(source)
    except SyntaxError:
        return []
    return [] if any(map(_returns, nodes)) else nodes


def _returns(node: ast.stmt) -> bool:
    return any(isinstance(inner, (ast.Return, ast.Yield)) for inner in syntax.outside_definitions(node))


def _defines(block: _Block, entry_point: str) -> bool:
    """A repeated signature with only a docstring, `pass` or `...` under it defines nothing."""
    for statement in block.statements:
        node = statement.node
        is_stub = isinstance(node, syntax.FUNCTIONS) and all(map(_is_filler, node.body))
        if entry_point in statement.binds and not is_stub and not isinstance(node, syntax.IMPORTS):
            return True
    return False


def _is_filler(node: ast.stmt) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _among_prose(problem: Problem, text: str) -> list[str]:
    """The stretches of unfenced text that are code: each runs from a line of code to the next of prose."""
    found, position, attempts = [], 0, 0
    while attempts < _MAX_ATTEMPTS and (start := _CODE_LINE.search(text, position)):
        ends = [line.start() for line in _PROSE_LINE.finditer(text, start.end())]
        position = ends[0] if ends else len(text)
        for end in [*ends[:_MAX_PROSE_LINES_IN_CODE], len(text)]:
            attempts += 1
            if _read(problem, text[start.start() : end]):
                found.append(text[start.start() : end])
                position = end
                break
    return found
