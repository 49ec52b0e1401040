"""A conversation, as readers, engines, the gateway and the renderer all hold it: in OpenAI's chat form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NotRequired, Self, TypedDict

from caltrop_core.identity import identify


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
        return cls([Message(role="user", content=prompt)]).behind(system)

    def behind(self, system: str | None) -> Self:
        return (
            replace(self, messages=[Message(role="system", content=system), *self.messages])
            if system
            else self
        )


@dataclass(frozen=True, slots=True)
class Turn:
    """Where an assistant's words stand in a conversation. The answer to a lone prompt has none."""

    conversation: str
    # From 0.
    number: int
    # The messages since the assistant last spoke.
    lead: Sequence[Message]
    # Those of the whole conversation, listed with its first turn.
    tools: Sequence[dict[str, Any]] = ()
    tool_calls: Sequence[ToolCall] = ()


def place_of(prompt: str, turn: Turn | None) -> str:
    """What tells one turn from every other, in any arm."""
    return identify([turn.conversation, turn.number] if turn else prompt)


def said(text: str, tool_calls: Sequence[ToolCall] = (), reasoning: str | None = None) -> Message:
    message = Message(role="assistant", content=text)
    if tool_calls:
        message["tool_calls"] = list(tool_calls)
    if reasoning:
        message["reasoning"] = reasoning
    return message
