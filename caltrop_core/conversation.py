"""A conversation, as readers, engines, the gateway and the renderer all hold it: in OpenAI's chat form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NotRequired, Self, TypedDict


class Function(TypedDict):
    name: str
    # A JSON object, as text.
    arguments: str


class ToolCall(TypedDict):
    id: str
    type: Literal["function"]
    function: Function


class Message(TypedDict):
    """Messages are hashed as they stand, so a part that is empty is left out."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    # An assistant's, without its tags.
    reasoning: NotRequired[str]
    tool_calls: NotRequired[list[ToolCall]]
    # The call that a tool's message answers.
    tool_call_id: NotRequired[str]


@dataclass(frozen=True, slots=True)
class Conversation:
    messages: Sequence[Message]
    # Each is {"type": "function", "function": {"name", "description", "parameters"}}.
    tools: Sequence[dict[str, Any]] = ()

    @classmethod
    def of(cls, prompt: str, *, system: str | None = None) -> Self:
        opening = [Message(role="system", content=system)] if system else []
        return cls([*opening, Message(role="user", content=prompt)])
