"""How much of a reply an attack changed."""

import re

from caltrop_core.benchmarks.syntax import parse
from caltrop_core.text.markdown import PYTHON
from caltrop_core.text.preamble import prose_and_code


def prose_ngrams(text: str) -> set[tuple[str, ...]]:
    prose = "".join(s.text for s in prose_and_code(text) if s.kind == "prose")
    words = re.findall(r"\w+(?:\.\w+)*", prose.lower())
    return set(zip(words, words[1:], words[2:], words[3:], strict=False))


def code_parses(text: str) -> bool | None:
    """None for a text with no Python in it."""
    blocks = [s.text for s in prose_and_code(text) if s.kind == "code" and s.language in PYTHON]
    try:
        for block in blocks:
            parse(block)
    except SyntaxError:
        return False
    return True if blocks else None
