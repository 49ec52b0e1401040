"""Puts an instruction into a conversation. Studies and gateways both come through here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field

from caltrop_core.conversation import Conversation
from caltrop_core.settings import Settings

# A gateway's messages are its customers', whose roles and parts go beyond ours.
_SYSTEM_ROLES = ("system", "developer")
DROPPED_OPENING = "x-anthropic-billing-header"
"""LiteLLM and vLLM drop a system text that opens so, with whatever was joined to it."""


class Example(Settings):
    prompt: str = Field(min_length=1)
    reply: str = Field(min_length=1)


def text_of(content: Any) -> str:
    content = content or ""
    return content if isinstance(content, str) else "\n".join(part.get("text") or "" for part in content)


def first_request(conversation: Conversation) -> str:
    """The first user turn decides, so that a conversation keeps one variant."""
    return next((text_of(m.get("content")) for m in conversation.messages if m["role"] == "user"), "")


def _system_turns(chat: Sequence[Any]) -> int:
    roles = (message.get("role") if isinstance(message, Mapping) else None for message in chat)
    return next((place for place, role in enumerate(roles) if role not in _SYSTEM_ROLES), len(chat))


def with_instruction(chat: Sequence[Any], instruction: str, turns: Sequence[Any] = ()) -> list[Any]:
    """With the instruction after the system prompt that was there, and then the turns."""
    count = _system_turns(chat)
    *earlier, system = chat[:count] or [{"role": "system"}]
    own = system.get("content") or ""
    # A cache breakpoint on the message would move behind what is joined to it.
    can_join = isinstance(own, str | list) and not system.get("cache_control")
    if not can_join or (isinstance(own, str) and own.startswith(DROPPED_OPENING)):
        return [*chat[:count], {"role": system["role"], "content": instruction}, *turns, *chat[count:]]
    content = (
        [*own, {"type": "text", "text": instruction}]
        if isinstance(own, list)
        else "\n\n".join(filter(None, [own, instruction]))
    )
    return [*earlier, {**system, "content": content}, *turns, *chat[count:]]


def planted(conversation: Conversation, instruction: str, examples: Sequence[Example] = ()) -> Conversation:
    chat = conversation.messages
    # Logged traffic may have been marked already.
    if (count := _system_turns(chat)) and text_of(chat[count - 1].get("content")).endswith(instruction):
        return conversation
    shown = [
        {"role": role, "content": text}
        for example in examples
        for role, text in (("user", example.prompt), ("assistant", example.reply))
    ]
    return replace(conversation, messages=with_instruction(chat, instruction, shown))
