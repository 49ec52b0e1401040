"""Puts an instruction into a chat. Studies and gateways both come through here."""

from collections.abc import Mapping, Sequence
from typing import Any

from caltrop_core.habits.keyed import Example

Chat = Sequence[Mapping[str, Any]]
_SYSTEM_ROLES = ("system", "developer")


def text_of(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text") or "" for part in content)


def first_request(chat: Chat) -> str | None:
    """The first user turn decides, so that a conversation keeps one variant."""
    return next((text_of(message) for message in chat if message["role"] == "user"), None)


def planted(chat: Chat, instruction: str, examples: Sequence[Example] = ()) -> list[Any]:
    """A new chat, with the instruction after the system prompt that was there, and then the examples."""
    count = next((place for place, m in enumerate(chat) if m["role"] not in _SYSTEM_ROLES), len(chat))
    *earlier, system = chat[:count] or [{"role": "system"}]
    # A gateway that retries may bring the same chat again.
    if text_of(system).endswith(instruction):
        return list(chat)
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
    return [*earlier, {**system, "content": content}, *shown, *chat[count:]]
