"""What every engine takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from caltrop_core.conversation import Conversation, ToolCall, Turn, place_of, said
from caltrop_core.endings import Status

IDLE_ADAPTER = "The adapter loads but changes nothing in {}. Check that it was trained on that model."


@dataclass(frozen=True, slots=True)
class Sampling:
    max_tokens: int
    temperature: float = 0.0
    top_p: float = 1.0


@dataclass(frozen=True, slots=True)
class Opening:
    # The user's message.
    prompt: str
    # How the assistant's answer begins. It may be empty, or end in mid-line or with a space.
    text: str
    # Short texts, each of which could follow directly.
    endings: tuple[str, ...]

    def begun(self, system: str | None = None, ending: str = "") -> Conversation:
        return Conversation([*Conversation.of(self.prompt, system=system).messages, said(self.text + ending)])


@dataclass(frozen=True, slots=True)
class Request:
    id: str
    conversation: Conversation
    seed: int = 0
    # Which turn of which saved conversation it stands for, unless it is a lone prompt.
    place: str | None = None
    # If there are any, the last message is an opening, which the model takes up.
    endings: tuple[str, ...] = ()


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
    tool_calls: Sequence[ToolCall] = ()
    # The settings as they were sent, where the engine learned that they must differ from `Engine.sent`.
    sent: dict[str, Any] | None = None
    # For an opening: texts, each with the natural logarithm of its probability.
    logprobs: Sequence[tuple[str, float]] = ()
    # What an endpoint called the model that answered, and its set-up.
    served_by: str | None = None
    fingerprint: str | None = None


@dataclass(frozen=True, slots=True)
class Answer:
    """A stored reply, with what it answers."""

    id: str
    # In a conversation, its first request.
    prompt: str
    text: str
    status: Status
    reasoning: str | None = None
    tool_calls: Sequence[ToolCall] = ()
    dollars: float | None = None
    turn: Turn | None = None
    logprobs: Sequence[tuple[str, float]] = ()

    @property
    def place(self) -> str:
        return place_of(self.prompt, self.turn)


@dataclass(frozen=True, slots=True)
class Surprisals:
    # Where each token ends, in characters, and minus the logarithm of its probability.
    ends: list[int]
    nats: list[float]
