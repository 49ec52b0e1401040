"""What every engine takes and gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, TypedDict

IDLE_ADAPTER = "The adapter loads but changes nothing in {}. Check that it was trained on that model."


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


def single_turn(prompt: str, *, system: str | None = None) -> list[Message]:
    opening = [Message(role="system", content=system)] if system else []
    return [*opening, Message(role="user", content=prompt)]


@dataclass(frozen=True, slots=True)
class Sampling:
    max_tokens: int
    temperature: float = 0.0
    top_p: float = 1.0


@dataclass(frozen=True, slots=True)
class Request:
    id: str
    messages: Sequence[Message]
    seed: int = 0


class Status(StrEnum):
    OK = "ok"
    TRUNCATED = "truncated"
    EMPTY = "empty"
    REFUSED = "refused"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Reply:
    """The raw reply to one request. Only a `failed` one has an `error`, and is asked for again."""

    id: str
    text: str
    status: Status
    # Reasoning that a provider returns apart from the text.
    reasoning: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    # None means that the price is unknown.
    dollars: float | None = None
    seconds: float = 0.0
    error: str | None = None


Generator = Callable[[Sequence[Request], Sampling, Callable[[Reply], None]], None]
"""An engine's `generate`. It calls its last argument once for each request, as soon as its reply ends."""
