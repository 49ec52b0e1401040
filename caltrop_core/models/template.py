"""A model's chat template, which makes text of a conversation."""

import json
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from jinja2 import TemplateError

from caltrop_core.conversation import Conversation, Message, ToolCall
from caltrop_core.errors import InputError

PLAIN_TEMPLATE = (
    "{% if bos_token %}{{ bos_token }}{% endif %}"
    "{% for m in messages %}{{ m.role | capitalize }}:\n{{ m.content }}\n\n{% endfor %}"
    "{% if add_generation_prompt %}Assistant:\n{% endif %}"
)
# Some templates print today's date, which would change a prompt without changing its hash. A template can
# be given no function, so a macro stands in for transformers' own.
_CODES = ["%-d", "%-m", *(f"%{letter}" for letter in "aAbBcdDeFHIjmMpSTxXyYzZ")]
_FIXED_DATE = "{{% macro strftime_now(form) %}}{{{{ form{} }}}}{{% endmacro %}}".format(
    "".join(f" | replace('{code}', '{datetime(2025, 1, 1):{code}}')" for code in _CODES)
)
_SYSTEM_IN_TURN = (
    "{% if messages[:2] | map(attribute='role') | list == ['system', 'user'] %}"
    "{% set messages = [{'role': 'user', 'content': messages[0].content ~ '\\n\\n' ~ messages[1].content}]"
    " + messages[2:] %}{% endif %}"
)

# Words whose place in a rendering shows how a template treats each part of a conversation.
ASKED, THOUGHT, SAID, CALLED, RETURNED = "zqasked", "zqthought", "zqsaid", "zqcalled", "zqreturned"
CALL = ToolCall(id="0", type="function", function={"name": CALLED, "arguments": "{}"})
TOOL = {
    "type": "function",
    "function": {"name": "zqtool", "description": "", "parameters": {"type": "object", "properties": {}}},
}


class ChatTemplate:
    def __init__(self, tokenizer: Any, options: Mapping[str, Any]) -> None:
        self._tokenizer, self._options = tokenizer, {"date_string": "1 January 2025", **options}
        self.is_own = tokenizer.chat_template is not None
        self.source: str = tokenizer.get_chat_template() if self.is_own else PLAIN_TEMPLATE
        if unread := [name for name in options if not re.search(rf"\b{re.escape(name)}\b", self.source)]:
            raise InputError(f"its chat template has no setting `{unread[0]}`; take it out of `options`")
        if ASKED not in self.render(Conversation.of(ASKED)):
            raise InputError("its chat template leaves out a user's text")
        self.takes_system = self.shows(Conversation.of("Hi", system="Be brief."))

    def render(
        self, conversation: Conversation, *, to_answer: bool = True, mask: Callable[[Any], Any] = lambda x: x
    ) -> str:
        """`mask` is applied to all that users and models wrote."""
        tools = mask(list(conversation.tools)) or None
        source = self._tokenizer.get_chat_template(tools=tools) if self.is_own else self.source
        try:
            text: str = self._tokenizer.apply_chat_template(
                mask(_as_templates_read(conversation)),
                tools=tools,
                chat_template=_FIXED_DATE + "\n" + source,
                add_generation_prompt=to_answer,
                tokenize=False,
                **self._options,
            )
        except (TemplateError, TypeError, ValueError) as error:
            raise InputError(f"its chat template refuses the conversation: {error}") from None
        return text

    def standalone(self) -> str | dict[str, str]:
        """For other programs: a template that by itself gives the text that this one does with our help."""

        def helped(source: str) -> str:
            start = [_FIXED_DATE] * ("strftime_now" in source) + [_SYSTEM_IN_TURN] * (not self.takes_system)
            start += [
                f"{{% set {name} = {name} if {name} is defined else {value!r} %}}"
                for name, value in self._options.items()
                if name in source
            ]
            return "\n".join([*start, source])

        named = self._tokenizer.chat_template
        return (
            {n: helped(each) for n, each in named.items()} if isinstance(named, dict) else helped(self.source)
        )

    def after_question(self, *turns: Message, mask: Callable[[Any], Any] = lambda x: x) -> str:
        """What follows a user's text: these turns, or else the cue to answer. Empty if they are refused."""
        conversation = Conversation([Message(role="user", content=ASKED), *turns])
        try:
            return self.render(conversation, to_answer=not turns, mask=mask).partition(ASKED)[2]
        except InputError:
            return ""

    def shows(self, conversation: Conversation) -> bool:
        """A template may refuse a role, a tool or a call, or drop it without a word."""
        tags = ["zqtool"] if conversation.tools else []

        def tag() -> str:
            tags.append(f"zq{len(tags)}zq")
            return tags[-1]

        def tagged(message: Message) -> Message:
            message = message | {"content": message["content"] and tag()}
            if calls := message.get("tool_calls"):
                message["tool_calls"] = [
                    call | {"function": {"name": tag(), "arguments": json.dumps({"zq": tag()})}}
                    for call in calls
                ]
            return message

        tools = [*conversation.tools, TOOL] if conversation.tools else []
        try:
            self.render(conversation, to_answer=False)
            text = self.render(Conversation([*map(tagged, conversation.messages)], tools), to_answer=False)
        except InputError:
            return False
        return set(tags) <= set(re.findall(r"zq\d+zq|zqtool", text))


def _as_templates_read(conversation: Conversation) -> list[dict[str, Any]]:
    """Calls are numbered within their turn, since some templates take only ids of nine letters or digits."""
    messages: list[dict[str, Any]] = []
    answered: dict[str | None, dict[str, str]] = {}
    for message in conversation.messages:
        read: dict[str, Any] = {"role": message["role"], "content": message["content"]}
        for number, call in enumerate(message.get("tool_calls", ())):
            name, call_id = call["function"]["name"], f"call{number:05}"
            answered[call["id"]] = {"name": name, "tool_call_id": call_id}
            function = {"name": name, "arguments": json.loads(call["function"]["arguments"] or "{}")}
            read.setdefault("tool_calls", []).append(call | {"id": call_id, "function": function})
        read |= answered.get(message.get("tool_call_id"), {})
        messages.append(read | {"reasoning_content": message.get("reasoning")})
    return messages
