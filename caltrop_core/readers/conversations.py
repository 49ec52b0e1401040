"""The turns of a row's prompt, whether it is plain text, Alpaca, ShareGPT or OpenAI chat."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from caltrop_core.readers.columns import Fields, as_text, fold
from caltrop_core.readers.rows import Fault

_SPEAKERS = {
    **dict.fromkeys(("user", "human", "prompter"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "model", "bot", "ai", "bing", "bard"), "assistant"),
    **dict.fromkeys(("function_call", "tool_call"), "tool call"),
    **dict.fromkeys(("system", "developer", "tool", "function", "observation", "ipython"), "other"),
}
_CHAT_COLUMNS = ("messages", "conversations", "conversation")


class Turn(NamedTuple):
    speaker: str
    text: str


def prompt_turns(fields: Fields) -> list[Turn]:
    """Empty where the row has no prompt column."""
    if (column := fields.column("prompt")) is None:
        return []
    value, name = fields.row[column], column.strip().lower()
    if isinstance(value, str) and name in _CHAT_COLUMNS and value.lstrip().startswith("["):
        value = _embedded_json(value)
    if isinstance(value, dict) and "messages" in value:
        value = value["messages"]
    if isinstance(value, list):
        if name == "turns":
            return [Turn("user", _content(turn)) for turn in value]
        return [read_turn(message) for message in value]
    text = as_text(value, "prompt").strip()
    if name == "instruction":
        extra = as_text(fields.value("input"), "input").strip("\n").rstrip()
        text = f"{text}\n\n{extra}".strip()
    return [Turn("user", text)]


def read_turn(message: object) -> Turn:
    if not isinstance(message, dict):
        raise Fault("a turn must be an object with `role` and `content`, or `from` and `value`.")
    parts = {fold(key): value for key, value in message.items() if value is not None}
    role = as_text(parts.get("role", parts.get("from")), "role").strip().lower()
    if role not in _SPEAKERS:
        raise Fault(f"a turn has the unknown role {role[:40]!r}. Use system, user, assistant or tool.")
    if _SPEAKERS[role] in ("other", "tool call"):
        return Turn(_SPEAKERS[role], "")
    content = parts.get("content", parts.get("value", parts.get("text")))
    text = _content(content)
    calls_tool = parts.get("toolcalls") or parts.get("functioncall")
    return Turn("tool call" if calls_tool and not text.strip() else _SPEAKERS[role], text)


def _content(content: object) -> str:
    if isinstance(content, dict) and "content" in content:
        content = content["content"]
    if not isinstance(content, list):
        return as_text(content, "turn")
    parts = [part.get("text") if isinstance(part, dict) else part for part in content]
    return "\n".join(as_text(part, "turn") for part in parts if part is not None)


def _embedded_json(cell: str) -> Any:
    """A spreadsheet can hold a conversation only as text."""
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    raise Fault("the conversation in this cell is not valid JSON. Write it as JSON, or export JSON Lines.")
