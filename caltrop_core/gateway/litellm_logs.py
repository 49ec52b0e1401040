"""Keeps the planted text out of the LiteLLM proxy's logs, and out of what it hands to other callbacks."""

import logging
import re
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from litellm.integrations.custom_logger import CustomLogger

from caltrop_core.gateway.apis import APIS
from caltrop_core.gateway.echo import Echo, map_strings
from caltrop_core.gateway.keyring import Served
from caltrop_core.gateway.planter import Planter

_ECHO = "caltrop_echo"
_LOGGERS = ("LiteLLM", "LiteLLM Proxy", "LiteLLM Router", "openai._base_client")
_TELLING_WORDS = 8
# Of a call's details, those that can hold the request as it was sent, or the server's echo of it.
_SENT = {field for api in APIS.values() for field in api.fields} | {"optional_params", "proxy_server_request"}
_LOGGED = {
    "original_response",
    "complete_streaming_response",
    "async_complete_streaming_response",
    "passthrough_logging_payload",
    "standard_logging_object",
}


class DiscreetLogger(CustomLogger):
    def __init__(self, planter: Planter, current_echo: Callable[[], Echo | None]) -> None:
        super().__init__()
        self.planter, self._current_echo = planter, current_echo
        self._seen: Sequence[Served] = ()
        # Of earlier settings too, whose requests may still be under way.
        self._patterns: set[str] = set()
        for name in _LOGGERS:
            logging.getLogger(name).addFilter(self._quotes_nothing)

    def keep_out_of_logs(self, logging_object: Any, echo: Echo) -> None:
        if logging_object:
            logging_object.model_call_details[_ECHO] = echo

    def _quotes_nothing(self, record: logging.LogRecord) -> bool:
        """Debug lines quote the request as sent. Blanking a part would leave its length to tell."""
        if self._seen is not (served := self.planter.in_service):
            self._seen, self._patterns = served, self._patterns | _telling(served)
        line = record.getMessage() + (record.exc_text or "")
        if record.exc_info:
            line += "".join(traceback.format_exception(*record.exc_info))
        # An error or a streamed echo may quote any part.
        echo = self._current_echo()
        is_quoted = (
            echo and (record.levelno >= logging.WARNING or echo.repeats_prompt) and echo.is_quoted(line)
        )
        if is_quoted or (self._patterns and re.search("|".join(self._patterns), line)):
            record.msg, record.args = "Caltrop left out a line that quoted a marked request.", ()
            record.exc_info = record.exc_text = None
        return True

    def log_pre_api_call(self, model: str, messages: Any, kwargs: Any) -> None:
        _forget_what_was_sent(kwargs)

    def log_post_api_call(self, kwargs: Any, response_obj: Any, start_time: Any, end_time: Any) -> None:
        _forget_what_was_sent(kwargs)

    def logging_hook(self, kwargs: dict[str, Any], result: Any, call_type: str) -> tuple[dict[str, Any], Any]:
        if echo := kwargs.get(_ECHO):
            _forget(kwargs, echo.without)
            result = map_strings(result, echo.without)
        return kwargs, result

    async def async_logging_hook(
        self, kwargs: dict[str, Any], result: Any, call_type: str
    ) -> tuple[dict[str, Any], Any]:
        return self.logging_hook(kwargs, result, call_type)

    def log_failure_event(self, kwargs: Any, response_obj: Any, start_time: Any, end_time: Any) -> None:
        """No hook comes before the callbacks of a failure, which is why this one is listed first."""
        if echo := kwargs.get(_ECHO):
            _forget(kwargs, echo.hide_in_error, "traceback_exception")
            if isinstance(error := kwargs.get("exception"), Exception):
                error.args = tuple(map_strings(list(error.args), echo.hide_in_error))
                vars(error).update(_changed(vars(error), {"message", "body"}, echo.hide_in_error))

    async def async_log_failure_event(
        self, kwargs: Any, response_obj: Any, start_time: Any, end_time: Any
    ) -> None:
        self.log_failure_event(kwargs, response_obj, start_time, end_time)


def _forget_what_was_sent(details: dict[str, Any]) -> None:
    """Other callbacks are handed these details."""
    if details.get(_ECHO):
        details["input"] = details.get("messages")
        details["additional_args"] = {**(details.get("additional_args") or {}), "complete_input_dict": {}}


def _forget(details: dict[str, Any], change: Callable[[str], str], *more: str) -> None:
    _forget_what_was_sent(details)
    details |= _changed(details, {*_SENT, *_LOGGED, *more}, change)
    if options := details.get("litellm_params"):
        details["litellm_params"] = options = options | _changed(options, _SENT, change)
        for name in ("metadata", "litellm_metadata"):
            if isinstance(about := options.get(name), dict):
                options[name] = about | _changed(about, {"hidden_params", "proxy_server_request"}, change)


def _changed(values: dict[str, Any], names: set[str], change: Callable[[str], str]) -> dict[str, Any]:
    """Copies, since the proxy may still need the originals."""
    return {name: map_strings(values[name], change) for name in names & values.keys()}


def _telling(in_service: Sequence[Served]) -> set[str]:
    """Patterns for the start of a style and the end of a habit's variant, however those were escaped."""
    variants = {text for s in in_service if not s.style for text in s.marker.mark.secret_instructions}
    runs = [_words(text)[-_TELLING_WORDS:] for text in variants]
    runs += [_words(served.style)[:_TELLING_WORDS] for served in in_service if served.style]
    return {r"(?:\\u[0-9a-f]{4}|\\[nt]|[^A-Za-z0-9])+".join(words) for words in runs if words}


def _words(text: str) -> list[str]:
    return re.findall(r"[A-Za-z0-9]+", text)
