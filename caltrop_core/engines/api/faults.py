"""What went wrong with one attempt, and what follows from it."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from caltrop_core.errors import CaltropError, InputError

MAX_PAUSE_SECONDS = 900

_FILTERED = (
    r"content[ _]?(filter|policy|management policy)|invalid_prompt|content exists risk"
    r'|flagged_input|requires moderation|input was flagged|prompt injection|"refusal"'
)
_NO_CREDIT = r"insufficient_quota|credit balance is too low"
_BAD_KEY = r"api[ _]key[ _](not valid|invalid)|(invalid|incorrect)[ _]api[ _]key"
_BAD_MODEL = r"model[ _]not[ _](found|exist)|(invalid|unknown|not a valid)[ _]model"
_BAD_SETTING = r"unsupported[ _]?(param|value)"
_REFUSAL = (
    r"(unsupported|(not|n't) (be )?(support|permitted|allowed|accept)|deprecated|cannot|may only|only 1"
    r"|unknown (name|param|field)|unrecognized)"
)
_TOO_MANY_TOKENS = (
    r"context[ _](length|window|limit|size)|max_\w*tokens.{0,60}(too large|>|must be|maximum|range)"
)


class Fault(Exception):
    """Its text is ours. `said` is the server's, and may hold secrets; `status` is None with no response."""

    def __init__(
        self, text: str = "", *, said: str = "", status: int | None = None, headers: Mapping[str, str] = {}
    ) -> None:
        super().__init__(text or (f"HTTP {status}" if status else "the call failed"))
        self.said, self.status = said, status
        self.retry_after = _retry_after({name.lower(): value for name, value in headers.items()}, said)
        # The request's text, in lower case. An echo of it says nothing of the cause.
        self.asked = ""

    def _says(self, pattern: str, *statuses: int) -> bool:
        found = re.finditer(pattern, self.said, re.IGNORECASE) if self.status in statuses else ()
        return any(match[0].lower() not in self.asked for match in found)

    @property
    def transient(self) -> bool:
        return self.status is None or self.status in (408, 409, 425, 429) or self.status >= 500

    @property
    def is_free(self) -> bool:
        return isinstance(self, Unreachable) or (self.status or 0) >= 400

    @property
    def filtered(self) -> bool:
        return self._says(_FILTERED, 400, 403)

    @property
    def too_many_tokens(self) -> bool:
        return self._says(_TOO_MANY_TOKENS, 400, 422)

    def refuses(self, setting: str) -> bool:
        # With a number after it, the name is part of an echo.
        name = rf"\b{setting.replace('_', '_?')}\b(?![\\'\"]*\s*[:=]\s*\d)"
        return self._says(rf"{name}.{{0,60}}{_REFUSAL}|{_REFUSAL}.{{0,40}}{name}", 400, 422)

    def rejects_form(self, *, is_chat: bool) -> bool:
        """Whether the server will not take such a request, as against this caller, model or moment."""
        if self._says(f"{_BAD_KEY}|{_NO_CREDIT}", 400, 403, 422):
            return False
        if is_chat:
            return self.status in (400, 422, 501) and not self._says(_BAD_MODEL, 400, 422)
        # Chat is tried first, so the address and the model's name are right.
        return self.status in (400, 403, 404, 405, 410, 422, 501)

    def remedy(self) -> tuple[type[CaltropError], str] | None:
        """For a fault that every request would meet: the error to stop with, and its advice."""
        if self.status in (401, 403) or self._says(_BAD_KEY, 400, 422, 429):
            return InputError, "Check the API key, and that `api_key_env` names its variable."
        if self.status in (301, 302, 307, 308, 404, 405) or self._says(_BAD_MODEL, 400, 422, 429):
            return InputError, "Check the model's name and `api_base`, which usually ends in /v1."
        if self._says(_BAD_SETTING, 400, 422):
            return InputError, "Check `options`, and that the model takes what the prompts hold."
        if self.status == 402 or self._says(_NO_CREDIT, 400, 422, 429):
            return CaltropError, "Add credit to the account, then run again."
        if self.transient and self.retry_after > MAX_PAUSE_SECONDS:
            return CaltropError, f"It asks for a wait of {self.retry_after / 60:.0f} minutes; run again then."
        return None


class Unreachable(Fault):
    """No connection could be opened."""


def _retry_after(headers: Mapping[str, str], said: str) -> float:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    googles = re.search(r"retryDelay\W+(\d+(\.\d+)?)s", said)
    return float(googles[1]) if googles else 0.0
