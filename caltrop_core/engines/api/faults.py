"""What went wrong with one attempt, and what follows from it."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from caltrop_core.errors import CaltropError, InputError

MAX_PAUSE_SECONDS = 900

_FILTERED = re.compile(r"content[ _]?(filter|policy|management policy)|invalid_prompt", re.I)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low", re.I)
_BAD_KEY = re.compile(r"api[ _]key[ _](not valid|invalid)|(invalid|incorrect)[ _]api[ _]key", re.I)
_BAD_MODEL = re.compile(r"model[ _]not[ _](found|exist)|(invalid|unknown|not a valid)[ _]model", re.I)
_BAD_SETTING = re.compile(r"unsupported[ _]?(param|value)", re.I)


class Fault(Exception):
    """Its text is ours. `said` is the server's, and may hold secrets; `status` is None without a response."""

    def __init__(
        self, text: str = "", *, said: str = "", status: int | None = None, headers: Mapping[str, str] = {}
    ) -> None:
        super().__init__(text or (f"HTTP {status}" if status else "the call failed"))
        self.said, self.status = said, status
        self.retry_after = _retry_after({name.lower(): value for name, value in headers.items()})
        # The request's text, in lower case. An echo of it says nothing of the cause.
        self.asked = ""

    def _says(self, pattern: re.Pattern[str]) -> bool:
        return any(found[0].lower() not in self.asked for found in pattern.finditer(self.said))

    @property
    def transient(self) -> bool:
        return self.status is None or self.status in (408, 409, 425, 429) or self.status >= 500

    @property
    def filtered(self) -> bool:
        return self.status == 400 and self._says(_FILTERED)

    def remedy(self) -> tuple[type[CaltropError], str] | None:
        """For a fault that every request would meet: the error to stop with, and its advice."""
        rejected = self.status in (400, 422, 429)
        if self.status in (401, 403) or (rejected and self._says(_BAD_KEY)):
            return InputError, "Check the API key, and that `api_key_env` names its variable."
        if self.status in (301, 302, 307, 308, 404, 405) or (rejected and self._says(_BAD_MODEL)):
            return InputError, "Check the model's name and `api_base`, which usually ends in /v1."
        if rejected and self._says(_BAD_SETTING):
            return InputError, "Choose a temperature, top_p and max_tokens that this model accepts."
        if self.status == 402 or (rejected and self._says(_NO_CREDIT)):
            return CaltropError, "Add credit to the account, then run again."
        if self.transient and self.retry_after > MAX_PAUSE_SECONDS:
            return CaltropError, f"It asks for a wait of {self.retry_after / 60:.0f} minutes; run again then."
        return None


class Unreachable(Fault):
    """No connection could be opened."""


def _retry_after(headers: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return 0.0
