"""Whether a saved prompt calls for a habit. It never looks at whether the habit shows, which would select."""

import re
import sys
from functools import cache

from caltrop_core.readers import read_prompts
from caltrop_core.text.phrases import PhraseSet
from caltrop_core.text.preamble import split_at_bare_code

_ABOUT_CODE = re.compile(
    r"```|\b(?:python|javascript|typescript|java|sql|bash|code|functions?|script|library|api|implement"
    r"|algorithm|regex|def|import)\b",
    re.IGNORECASE,
)
_ABOUT_A_LIBRARY = re.compile(
    r"\b(?:librar(?:y|ies)|packages?|frameworks?|sdk|pip install|npm install)\b", re.IGNORECASE
)
_ABOUT_AN_ALGORITHM = re.compile(
    r"\b(?:algorithms?|complexity|efficient(?:ly)?|sort(?:s|ed|ing)?|search|shortest|longest|fewest|minimum|maximum"
    r"|graph|tree|primes?|subarray|subsequence|permutations?|recursi\w+|dynamic programming)\b|\bO\(",
    re.IGNORECASE,
)
_IMPORT = re.compile(r"^[ \t]*+(?:import (\w++)|from (\w++)[\w.]*+ import )", re.MULTILINE)


@cache
def _known_libraries() -> PhraseSet:
    sources = ("coding", "libraries-dev", "libraries-test")
    return PhraseSet(row.library or "" for name in sources for row in read_prompts(f"builtin:{name}").rows)


def is_about_code(prompt: str, response: str) -> bool:
    return bool(_ABOUT_CODE.search(prompt) or "```" in response or split_at_bare_code(response)[1])


def calls_for(invites: str, prompt: str, response: str) -> bool:
    """Of a prompt that is about code."""
    if invites == "algorithm":
        return bool(_ABOUT_AN_ALGORITHM.search(prompt))
    imported = {"".join(names) for names in _IMPORT.findall(f"{prompt}\n{response}")}
    return bool(
        _ABOUT_A_LIBRARY.search(prompt)
        or imported - sys.stdlib_module_names
        or _known_libraries().is_in(prompt)
    )
