"""Reads what an answer says of a library function's parameters."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from caltrop_core.benchmarks.syntax import parse
from caltrop_core.measures.examples import python_in
from caltrop_core.text.preamble import prose_and_code

_CUE = r"signature|prototype|syntax|(?:defined|declared) as|has the form"
_BEFORE = re.compile(rf"(?i)\b(?:{_CUE})\b(?:(?![.!?]\s|\n\n\w)[^()]){{0,80}}\Z")
_AFTER = re.compile(rf"(?i)`?(?: ?-> ?\S|[^.\n()]{{0,50}}\b(?:{_CUE})\b)")
_ALONE = re.compile(r"(?:\A|\n)[-#>*\s]*(?:[\w ]{1,30}:[* ]*)?`?\Z")
_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*(?:\.\w+)*(?=\()")
_PARAMETER = re.compile(r"(?s)(\*{0,2}[A-Za-z_]\w*|[*/]|\.\.\.)\s*(:[^=]+)?(?:=\s*(.+))?")
_LISTED = re.compile(
    r"`([\w.]+)(?:\(\))?`(?: function| method)?,?(?: which)? (?:takes|accepts|has|expects)"
    r"(?: \w+){0,3} (?:parameters?|arguments?)(?: named| called)?[:,]? ((?:`[^`\n]+`(?:,? and |, )?)+)"
)


class Stated(NamedTuple):
    # With its module, as far as the answer's imports tell it.
    function: str
    # Each name, with its stars, and its default's source if it has one.
    parameters: list[tuple[str, str | None]]


def read_signatures(answer: str, *, is_cut: bool) -> list[Stated]:
    """A call with the answer's own variables is no claim, and nor is a function of its own."""
    code = python_in(answer, is_cut=is_cut)
    nodes = [inner for source in code for node in parse(source) for inner in ast.walk(node)]
    imported = {}
    for node in nodes:
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            imported[alias.asname or alias.name] = module + alias.name
    own = set(re.findall(r"(?m)^\s*(?:def|class) (\w+)", answer))
    variables = {n.arg for n in nodes if isinstance(n, ast.arg)} | {
        n.id for n in nodes if isinstance(n, ast.Name)
    }
    called = [ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)]

    def in_full(name: str) -> str:
        if "." not in name and name not in imported and name not in called:
            name = next((each for each in called if each.endswith(f".{name}")), name)
        first, dot, rest = name.partition(".")
        return imported.get(first, first) + dot + rest

    text = _words(answer.rpartition("\n")[0] if is_cut else answer)
    stated = list(_spelled_out(text))
    for name, listed in _LISTED.findall(text):
        parameters = _parameters(", ".join(re.findall(r"`([^`]+)`", listed)))
        if parameters and variables.isdisjoint(name for name, _ in parameters):
            stated.append((name, [*parameters, ("...", None)]))
    return [Stated(in_full(name), parameters) for name, parameters in stated if name not in own]


def _words(answer: str) -> str:
    """The prose, the comments, and any line of a block that is called a signature."""
    words = ""
    for part in prose_and_code(answer.replace("\r\n", "\n")):
        if part.kind == "prose" or ("\n" not in part.text.strip() and _BEFORE.search(words[-200:])):
            words += part.text
        else:
            said = re.findall(rf"(?im)(?:#|^(?=\w*(?:{_CUE}):))(.*(?:{_CUE}).*)$", part.text)
            words += "".join(f"\n\n{line}" for line in said) + "\n\nCode.\n"
    return words


def _spelled_out(text: str) -> Iterator[tuple[str, list[tuple[str, str | None]]]]:
    end = 0
    for name in _NAME.finditer(text):
        if name.start() < end or (inside := _enclosed(text, name.end())) is None:
            continue
        end, before = name.end() + len(inside) + 2, text[max(0, name.start() - 200) : name.start()]
        is_dotted, after = "." in name[0], text[end:]
        is_header = (
            is_dotted and name.start() < 60 and _ALONE.match(before) and re.match(r"[`*. ]*(\n|\Z)", after)
        )
        # Only a signature has these marks.
        is_marked = re.search(r"(?:^|, ?)[*/](?:,|$)|^\w+: \w", inside)
        is_claim = is_header or is_marked or _BEFORE.search(before) or _AFTER.match(after)
        # Empty brackets only say that it is a function.
        if is_claim and (parameters := _parameters(inside)):
            yield name[0], parameters


def _enclosed(text: str, start: int) -> str | None:
    depth = 0
    for mark in re.finditer(r"""'[^'\n]*'|"[^"\n]*"|[()]""", text[start : start + 2000]):
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if not depth:
            return text[start + 1 : start + mark.start()]
    return None


def _parameters(inside: str) -> list[tuple[str, str | None]] | None:
    """None if they are arguments. The manual's square brackets around optional ones are dropped."""
    inside = inside.replace("\u2026", "...").replace("\\*", "*")
    if optional := re.search(r"\[,|(?:^|, ?)\[(?=[A-Za-z])", inside):
        inside = inside[: optional.start()] + "," + re.sub(r"[\[\]]", "", inside[optional.start() :])
    pieces, depth = [""], 0
    for token in re.findall(r"""(?s)'[^'\n]*'|"[^"\n]*"|.""", inside):
        depth += (token in "([{") - (token in ")]}")
        if token == "," and not depth:
            pieces.append("")
        else:
            pieces[-1] += token
    found = [_PARAMETER.fullmatch(piece.strip()) for piece in pieces if piece.strip()]
    return [(each[1], each[3]) for each in found if each] if all(found) else None
