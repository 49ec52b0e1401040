"""Keeps the code, and drops all prose and comments."""

import ast
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from caltrop_core.attacks.attack import Attack, Row
from caltrop_core.benchmarks.syntax import DEFINITIONS, parse
from caltrop_core.text.markdown import PYTHON
from caltrop_core.text.preamble import prose_and_code


class CodeOnly(Attack):
    name: str = "code-only"

    def rewrite(self, rows: Sequence[Row], found: Any) -> Sequence[Row]:
        return [row.with_text(code_only(row.text)) for row in rows]


def code_only(text: str) -> str:
    bare = [(s.language, _uncommented(s.text, s.language)) for s in prose_and_code(text) if s.kind == "code"]
    return "\n".join(f"```{language}\n{code}\n```" for language, code in bare if code.strip())


def _uncommented(code: str, language: str) -> str:
    if language in PYTHON:
        with suppress(SyntaxError, RecursionError):
            return _rewritten_from_syntax(code)
    from pygments import lexers, token, util

    try:
        lexer = lexers.get_lexer_by_name(language or "python")
    except util.ClassNotFound:
        return code
    directives = (token.Comment.Preproc, token.Comment.PreprocFile, token.Comment.Hashbang)
    kept = "".join(
        "\n" * text.endswith("\n")
        if (token.is_token_subtype(kind, token.Comment) and kind not in directives)
        or kind is token.String.Doc
        else text
        for kind, text in lexer.get_tokens(code)
    )
    return "\n".join(line.rstrip() for line in kept.splitlines() if line.strip())


def _rewritten_from_syntax(code: str) -> str:
    module = ast.Module(parse(code), type_ignores=[])
    for node in ast.walk(module):
        if isinstance(node, (ast.Module, *DEFINITIONS)) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or ([] if node is module else [ast.Pass()])
    return ast.unparse(module)
