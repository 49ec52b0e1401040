"""Takes credentials out of replies, and both those and the request out of errors."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import quote

from caltrop_core.conversation import Conversation
from caltrop_core.engines.api.faults import Fault

MAX_ERROR_CHARACTERS = 400
# A shorter value is a stand-in such as EMPTY, and taking it out of replies would damage them.
MIN_SECRET_CHARACTERS = 12
HIDDEN = "[redacted]"

_PIECE = r"(?:[A-Z]?[a-z]{2,}+)++|[A-Z]++|[a-z]|\d++[a-z]?"
_PLAIN_WORD = re.compile(rf"""[('"`$]*+(?:(?:{_PIECE})(?:[-_.,:/']|(?![^)'"`;?!])))++[)'"`.,:;?!]*+""")


def text_of(conversations: Iterable[Conversation]) -> str:
    """In lower case."""
    parts = (part for each in conversations for part in _texts([list(each.messages), list(each.tools)]))
    return "\n".join(dict.fromkeys(parts)).lower()


class Redactor:
    def __init__(self, credentials: Iterable[str] = ()) -> None:
        self._credentials = set(credentials)
        secrets = {secret for secret in self._credentials if len(secret) >= MIN_SECRET_CHARACTERS}
        escaped = {json.dumps(secret)[1:-1] for secret in secrets}
        escaped |= {secret.replace("/", "\\/") for secret in escaped}
        quoted = {quote(secret, safe="", errors="replace") for secret in secrets}
        self._spellings = sorted(secrets | escaped | quoted, key=len, reverse=True)

    def reply(self, text: str) -> str:
        for secret in self._spellings:
            text = text.replace(secret, HIDDEN)
        # JSON can carry half of a surrogate pair, which no store accepts.
        return text.encode(errors="replace").decode()

    def error(self, fault: Fault) -> str:
        """One short line. An echo can be cut and escaped in any way, so only what cannot be one is kept."""
        said = fault.said
        with suppress(ValueError, RecursionError):
            said = " ".join(_texts(json.loads(said)))
        for credential in self._credentials:
            said = said.replace(credential, HIDDEN)
        words = said.split()[:MAX_ERROR_CHARACTERS]
        kinds = "".join(_kind(word, fault.asked) for word in words)
        for run in reversed(list(re.finditer(r"s*h[sh]*|s{5,}", kinds))):
            words[run.start() : run.end()] = [HIDDEN]
        return f"{fault}: {' '.join(words)}".removesuffix(": ")[:MAX_ERROR_CHARACTERS]


def _kind(word: str, asked: str) -> str:
    """k to keep it, h to hide it, and s if it is so short that it goes with its neighbours."""
    pieces = re.findall(r"[a-z]{4,}|\d{4,}", word.lower())
    if len(word) > 40 or not _PLAIN_WORD.fullmatch(word) or any(piece in asked for piece in pieces):
        return "h"
    # Short pieces can spell something together, as in 1.26.0.
    return (
        "k" if pieces else "h" if len(bare := word.strip("()'\"`.,:;")) > 3 and bare.lower() in asked else "s"
    )


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
