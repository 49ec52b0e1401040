"""Finds the solution in a chat reply, so that it scores as the bare code would."""

import ast
import re
import textwrap
from dataclasses import dataclass

from caltrop_core.benchmarks import syntax
from caltrop_core.benchmarks.problem import Problem
from caltrop_core.benchmarks.programs import Block, programs
from caltrop_core.benchmarks.reply import MAX_REPLY_CHARACTERS, final_text
from caltrop_core.text.markdown import segments

_TAG = r"(?i:python|py|code|solution|answer|sol|begin|done|end|pre)"
_TAGS = re.compile(
    rf"(?:^ ?|(?<=: ))(?:\[{_TAG}\](?! ?[=.,])|<{_TAG}(?: [^<>\n]*+)?>"
    rf"|\\begin\{{{_TAG}\}}|<\|python_tag\|>)++ ?"
    rf"|(?:\[/{_TAG}\]|(?<!\w)\[DONE\]|</{_TAG}>|\\end\{{{_TAG}\}})++ *+$",
    re.MULTILINE,
)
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


@dataclass(frozen=True)
class _Block:
    source: str
    statements: Block
    is_body: bool = False


def extract(problem: Problem, reply: str) -> list[list[str]] | None:
    """The programs to try: None if the reply has no code, and none if it defines no solution."""
    if len(reply) > MAX_REPLY_CHARACTERS:
        return []
    answer = final_text(reply)
    answer = "".join(_TAGS.sub("\n", p.raw) if p.kind == "prose" else p.raw for p in segments(answer))
    parts = segments(answer)
    fenced = [part for part in parts if part.kind == "code" and part.text.strip()]
    sources = [part.text for part in fenced if _PYTHON.fullmatch(part.language)]
    if steps := _assemble(problem, sources):
        return steps
    # Unfenced code may hold fences in its strings, so the whole text is tried before its prose.
    unfenced = [code for part in parts if part.kind == "prose" for code in _among_prose(problem, part.text)]
    others = [part.text for part in fenced if not _PYTHON.fullmatch(part.language)]
    steps = _assemble(problem, [answer], mend=False) or _assemble(problem, sources + others + unfenced)
    return (
        steps if steps or sources or re.search(r"^\s{0,8}def \w+ ?\(|^ {2,}+return\b", answer, re.M) else None
    )


def _assemble(problem: Problem, sources: list[str], *, mend: bool = True) -> list[list[str]]:
    blocks = [block for source in sources if (block := _read(problem, source, mend=mend))]
    solutions = [place for place, block in enumerate(blocks) if _defines(block, problem.entry_point)]
    if not solutions:
        return []
    if len(blocks) == 1 and all(isinstance(s.node, syntax.DECLARATIONS) for s in blocks[0].statements):
        return [[blocks[0].source]]
    # The last definition is the model's final word; other blocks supply the names that it lacks.
    # A fragment quoted in an explanation reads as a body, so bodies count only when there is nothing else.
    last = max(reversed(solutions), key=lambda place: not blocks[place].is_body)
    earlier, later = (
        [b.statements for b in side if not b.is_body] for side in (blocks[:last], blocks[last + 1 :])
    )
    try:
        return programs(problem.entry_point, earlier, blocks[last].statements, later)
    except (RecursionError, ValueError):
        return []


def _read(problem: Problem, source: str, *, mend: bool = False) -> _Block | None:
    """The source as a module, or as the body that continues the starter's signature."""
    code = _HEADERS.sub("", source)
    readings = dict.fromkeys((source, dedented := textwrap.dedent(code)), False)
    if re.search(rf"^(?:async )?def {re.escape(problem.entry_point)}\(", problem.starter, re.MULTILINE):
        # As written; at any other depth; and with only its first line stripped, as chat servers do.
        bodies = (code, textwrap.indent(dedented, "    "), "    " + code.lstrip())
        readings |= {f"{problem.starter.rstrip()}\n{body}": True for body in bodies}
    for text, is_body in readings.items():
        if nodes := _module(text):
            return _Block(text, syntax.statements(nodes), is_body)
    for text, is_body in readings.items() if mend and "return" in source else ():
        whole = _whole_part(text)
        if _defines(block := _Block(whole, syntax.statements(_module(whole)), is_body), problem.entry_point):
            return block
    return None


def _whole_part(source: str) -> str:
    """What precedes the top-level statement that is cut off or is not Python. No function is shortened."""
    for _ in range(3):
        try:
            syntax.parse(source)
            break
        except SyntaxError as error:
            lines = source.rstrip().split("\n")[: error.lineno]
            source = "\n".join(
                lines[: max((n for n, line in enumerate(lines) if re.match(r"[^\s#]", line)), default=0)]
            )
    return source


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
    return any(
        not all(map(_is_filler, s.node.body))
        if isinstance(s.node, syntax.FUNCTIONS)
        else not _reuses(s, entry_point)
        for s in block.statements
        if entry_point in s.binds and not isinstance(s.node, syntax.IMPORTS)
    )


def _reuses(statement: syntax.Statement, name: str) -> bool:
    """True of `area = area(3)`, but not of a class or lambda that refers to itself."""
    nodes = syntax.outside_definitions(statement.node)
    return any(isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load) and n.id == name for n in nodes)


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
                position = end
                break
        found.append(text[start.start() : position])
    return found
