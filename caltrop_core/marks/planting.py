"""Puts an instruction into a conversation. Studies and gateways both come through here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field

from caltrop_core.conversation import Conversation
from caltrop_core.settings import Settings

# A gateway's messages are its customers', whose roles and parts go beyond ours.
_SYSTEM_ROLES = ("system", "developer")


class Example(Settings):
    prompt: str = Field(min_length=1)
    reply: str = Field(min_length=1)


def _text_of(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text") or "" for part in content)


def first_request(conversation: Conversation) -> str:
    """The first user turn decides, so that a conversation keeps one variant."""
    return next((_text_of(message) for message in conversation.messages if message["role"] == "user"), "")


def planted(conversation: Conversation, instruction: str, examples: Sequence[Example] = ()) -> Conversation:
    """With the instruction after the system prompt that was there, and then the examples."""
    chat: Sequence[Any] = conversation.messages
    count = next((place for place, m in enumerate(chat) if m["role"] not in _SYSTEM_ROLES), len(chat))
    *earlier, system = chat[:count] or [{"role": "system"}]
    # A gateway that retries may bring the same chat again.
    if _text_of(system).endswith(instruction):
        return conversation
    own = system.get("content")
    content = (
        [*own, {"type": "text", "text": instruction}]
        if isinstance(own, list)
        else "\n\n".join(filter(None, [own, instruction]))
    )
    shown = [
        {"role": role, "content": text}
        for example in examples
        for role, text in (("user", example.prompt), ("assistant", example.reply))
    ]
    messages: list[Any] = [*earlier, {**system, "content": content}, *shown, *chat[count:]]
    return replace(conversation, messages=messages)
