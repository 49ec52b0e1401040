"""Takes keys out of what a server sends back."""

import json
import os
import re
from urllib.parse import parse_qsl, quote, urlsplit

from caltrop_core.engines.api.preflight import NO_KEY, api_key_of
from caltrop_core.engines.config import Model

MAX_ERROR_CHARACTERS = 400
# A shorter value is a stand-in such as EMPTY, and taking it out of replies would damage them.
MIN_SECRET_CHARACTERS = 12
HIDDEN = "[redacted]"

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)(_ID)?$")
_CREDENTIAL = re.compile(r"(\bBearer\s+|\bBasic\s+(?=\S{12})|\bsk-)[\w.*~+/=-]+")


class Redactor:
    def __init__(self, model: Model) -> None:
        named = {api_key_of(model) or NO_KEY} - {NO_KEY}
        # LiteLLM finds a provider's key by itself, under names that it does not disclose.
        possible = {value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)}
        possible |= {value for _, value in parse_qsl(urlsplit(model.api_base or "").query)}
        secrets = {secret for secret in named | possible if len(secret) >= MIN_SECRET_CHARACTERS}
        self._in_replies = _spellings(secrets)
        self._in_errors = _spellings(secrets | named)

    def reply(self, text: str) -> str:
        return _hide(text, self._in_replies)

    def error(self, text: str) -> str:
        """One short, printable line."""
        line = " ".join(_CREDENTIAL.sub(HIDDEN, _hide(text, self._in_errors)).split())
        return "".join(filter(str.isprintable, line[:MAX_ERROR_CHARACTERS]))


def _spellings(secrets: set[str]) -> list[str]:
    escaped = {json.dumps(secret)[1:-1] for secret in secrets}
    escaped |= {secret.replace("/", "\\/") for secret in escaped}
    quoted = {quote(secret, safe="", errors="replace") for secret in secrets}
    return sorted(secrets | escaped | quoted, key=len, reverse=True)


def _hide(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, HIDDEN)
    # JSON can carry half of a surrogate pair, which no store accepts.
    return text.encode(errors="replace").decode()
