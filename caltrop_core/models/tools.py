"""Tools for a template that has no place for them, and calls read back from what a model wrote."""

import json
import re
from dataclasses import dataclass
from typing import Self

from caltrop_core.conversation import Conversation, Function, Message
from caltrop_core.models.template import CALL, CALLED

_OFFER = "You can call these tools:\n{}\n\nTo call one, write a line like this, and wait for its result:\n{}"


def _plain_call(function: Function) -> str:
    return f'Tool call: {{"name": "{function["name"]}", "arguments": {function["arguments"] or "{}"}}}'


def in_plain_text(conversation: Conversation) -> Conversation:
    """The same as text, in the order that every template takes: system, then user and assistant by turns."""
    messages, turns = list(conversation.messages), list[Message]()
    if conversation.tools:
        listed = "\n".join(json.dumps(t.get("function", t), ensure_ascii=False) for t in conversation.tools)
        offer = _OFFER.format(listed, _plain_call({"name": "NAME", "arguments": "{...}"}))
        messages.insert(messages[0]["role"] == "system", Message(role="system", content=offer))
    for message in messages:
        role, text, last = message["role"], message["content"], turns[-1]["role"] if turns else "system"
        if role == "assistant":
            calls = [_plain_call(call["function"]) for call in message.get("tool_calls", ())]
            turns += [] if last == "user" else [Message(role="user", content="")]
            turns.append(message | {"content": "\n".join(filter(None, [text, *calls]))})
            turns[-1].pop("tool_calls", None)
            continue
        text = f"Tool result: {text}" if role == "tool" else text
        role = "system" if role == last == "system" else "user"
        if turns and role == last:
            text = f"{turns.pop()['content']}\n\n{text}"
        turns.append(Message(role=role, content=text))
    return Conversation(turns)


@dataclass(frozen=True)
class CallForm:
    """A call that is written as `before`, its name, `between`, its arguments in JSON, and `after`."""

    before: str
    between: str
    after: str

    @classmethod
    def of(cls, written: str) -> Self | None:
        """From `CALL` as a template writes it."""
        head, found, after = written.rpartition(CALL["function"]["arguments"])
        before, between = head.partition(CALLED)[0].lstrip(), head.rpartition(CALLED)[2]
        return cls(before, between, after.strip()) if found and before and CALLED in head else None

    def read(self, text: str) -> tuple[str, list[Function]]:
        """The text around the calls, and the calls. If one is malformed, all stays text."""
        said, _, rest = text.partition(self.before)
        named, calls, end = re.compile(rf"(?<![\w.-])([\w.-]+){re.escape(self.between)}"), [], 0
        while found := named.search(rest, end):
            try:
                end = json.JSONDecoder().raw_decode(rest, found.end())[1]
            except ValueError:
                return text, []
            calls.append(Function(name=found[1], arguments=rest[found.end() : end]))
        return (said.rstrip() + rest[end:].partition(self.after or rest)[2], calls) if calls else (text, [])


PLAIN_FORM = CallForm.of(_plain_call(CALL["function"]))
