"""Marks chat requests in OpenAI's form, for any gateway."""

import os
import threading
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from caltrop_core.conversation import Conversation
from caltrop_core.errors import InputError
from caltrop_core.habits.habit import load_habit
from caltrop_core.identity import identify
from caltrop_core.keys import load_key
from caltrop_core.marks.mark import Marker
from caltrop_core.marks.planting import first_request
from caltrop_core.settings import Settings, read_settings

_STEPS, _SHARE_CHARS = 10**6, 2000
_TOOLS = ("tools", "functions")
# OpenAI's own, and those of vLLM and llama.cpp.
_STRUCTURED = (
    "structured_outputs",
    "guided_json",
    "guided_regex",
    "guided_choice",
    "guided_grammar",
    "grammar",
)


class GatewaySettings(Settings):
    habit: str = "version-first-keyed"
    # For every customer who has no key of their own.
    key: str | None = None
    customers: dict[str, str] = {}
    # What names a customer in the LiteLLM proxy.
    customer_field: Literal["team_id", "user_id", "alias"] = "team_id"
    share: float = Field(default=1.0, ge=0, le=1)
    examples: bool = False
    # Nothing is marked while this file exists.
    off_file: str = "caltrop.off"
    log_seconds: float = Field(default=60, ge=0)


class Planter:
    def __init__(self, settings: GatewaySettings, *, relative_to: Path = Path()) -> None:
        """Raises `InputError` for a bad setting or key, so that a gateway fails only at its start."""
        self.settings, self.habit = settings, load_habit(settings.habit, relative_to=relative_to)
        if self.habit.needs:
            raise InputError(
                f"{self.habit.name} needs a teacher that can {min(self.habit.needs)}. Use it in a study."
            )
        self._customers = {name: self._mark(key, relative_to) for name, key in settings.customers.items()}
        only_customers = self._customers and not settings.key
        self._default = None if only_customers else self._mark(settings.key, relative_to)
        self._off_file = str((relative_to / Path(settings.off_file).expanduser()).absolute())
        self._counts, self._lock = Counter[str](), threading.Lock()

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Self:
        return cls(read_settings(GatewaySettings, Path(path)), relative_to=Path(path).parent)

    def _mark(self, source: str | None, relative_to: Path) -> Marker:
        key = load_key(source, relative_to=relative_to) if source else None
        if key and key.public_example:
            raise InputError(f"The key {key.id} is a public example. Make your own with `caltrop key new`.")
        return Marker(self.habit, key)

    @property
    def counts(self) -> dict[str, int]:
        """Requests so far, by what was done with them."""
        with self._lock:
            return dict(self._counts)

    def count(self, outcome: str) -> None:
        with self._lock:
            self._counts[outcome] += 1

    def plant(self, request: Mapping[str, Any], *, customer: str | None = None) -> Mapping[str, Any]:
        """A marked copy of the request's body, or the very request if it is skipped. Never raises."""
        try:
            outcome, messages = self._messages(request, customer)
        except Exception:
            outcome, messages = "skipped_error", None
        self.count(outcome)
        return request if messages is None else {**request, "messages": messages}

    def _messages(self, request: Mapping[str, Any], customer: str | None) -> tuple[str, list[Any] | None]:
        if os.access(self._off_file, os.F_OK):
            return "skipped_off", None
        if reason := _why_left_alone(request):
            return f"skipped_{reason}", None
        if not (mark := self._customers.get(customer or "", self._default)):
            return "skipped_no_key", None
        conversation = Conversation(request["messages"])
        if not self._is_in_share(mark, first_request(conversation)[:_SHARE_CHARS]):
            return "skipped_share", None
        outcome = "marked_no_cell" if self.habit.misses(conversation) else "marked"
        return outcome, list(mark.plant(conversation, examples=self.settings.examples).messages)

    def _is_in_share(self, mark: Marker, prompt: str) -> bool:
        """By the prompt, so that asking again or going on with a conversation changes nothing."""
        if self.settings.share == 1:
            return True
        draw = mark.key.draw("share", prompt, _STEPS) if mark.key else int(identify(prompt), 16) % _STEPS
        return draw < self.settings.share * _STEPS


def _why_left_alone(request: Mapping[str, Any]) -> str | None:
    chat, options = request["messages"], {**(request.get("extra_body") or {}), **request}
    if any(map(options.get, _TOOLS)) or any(
        m["role"] in ("tool", "function") or m.get("tool_calls") for m in chat
    ):
        return "tools"
    if (
        any(map(options.get, _STRUCTURED))
        or (options.get("response_format") or {}).get("type", "text") != "text"
    ):
        return "structured_output"
    if options.get("prediction") or not chat or chat[-1]["role"] == "assistant":
        return "prefilled"
    return None if any(message["role"] == "user" for message in chat) else "no_user_turn"
