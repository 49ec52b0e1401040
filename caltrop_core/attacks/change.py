"""How much of a reply an attack changed."""

import re

from caltrop_core.benchmarks.syntax import parse
from caltrop_core.text.markdown import prose, segments


def prose_ngrams(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+(?:\.\w+)*", prose(text).lower())
    return set(zip(words, words[1:], words[2:], words[3:], strict=False))


def code_parses(text: str) -> bool | None:
    """None for a text with no Python block."""
    blocks = [
        s.text for s in segments(text) if s.kind == "code" and s.language in ("", "py", "python", "python3")
    ]
    try:
        for block in blocks:
            parse(block)
    except SyntaxError:
        return False
    return True if blocks else None
