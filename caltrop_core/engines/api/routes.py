"""The ways in which an endpoint may take up an opening. Only a trial shows which of them it honours."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from caltrop_core.conversation import Conversation, Message, said
from caltrop_core.engines.api.address import address_of
from caltrop_core.engines.api.library import OPENAI_PROTOCOL, load_litellm, provider_of
from caltrop_core.engines.api.settings import is_posted, supports
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Ability

_RECITE = "{}\n\nStart your reply with exactly the text below this line, and carry straight on from it.\n{}"
# A tokenizer would join these to the word that follows, so the model is left to write them again.
_LOOSE_END = re.compile(r"(?<!\s)\s+\Z|(?<=\w)[._(]\Z")


class Form(StrEnum):
    # The assistant's message comes last: with vLLM's and SGLang's switch, with a flag of its own, or bare.
    FINAL_MESSAGE = "final-message"
    PREFIX = "prefix"
    PREFILL = "prefill"
    # Plain text, on the Completions API.
    TEXT = "text"
    # The user asks the model to write the opening itself.
    RECITAL = "recital"


@dataclass(frozen=True)
class Route:
    ability: Ability
    form: Form
    # How many of the likeliest tokens it asks for at each step.
    top: int = 0
    # On trial, a refusal of the form is an answer, and is kept.
    on_trial: bool = False

    def given(self, opening: str) -> str:
        """The part of an opening that stands written when the model starts."""
        if self.ability == Ability.WEIGH:
            return opening
        return "" if self.form == Form.RECITAL else _LOOSE_END.sub("", opening)

    def asked(self, begun: Conversation) -> Conversation:
        *earlier, question, answer = begun.messages
        if self.form == Form.RECITAL and answer["content"]:
            question = Message(role="user", content=_RECITE.format(question["content"], answer["content"]))
        given = self.given(answer["content"])
        return Conversation([*earlier, question, *([said(given)] if given else [])])

    def limit(self, begun: Conversation, max_tokens: int) -> int:
        """Even code has over two bytes a token."""
        recited = begun.messages[-1]["content"] if self.form == Form.RECITAL else ""
        return max_tokens + len(recited.encode(errors="replace")) // 2

    def arguments(self, begun: Conversation) -> dict[str, Any]:
        """As LiteLLM takes them."""
        messages = [dict(message) for message in self.asked(begun).messages]
        is_begun, weighs = messages[-1]["role"] == "assistant", self.ability == Ability.WEIGH
        if self.form == Form.TEXT:
            # As a local model without a chat template is prompted.
            turns = messages if is_begun else [*messages, dict(said(""))]
            prompt = "\n\n".join(f"{str(turn['role']).capitalize()}:\n{turn['content']}" for turn in turns)
            return {"prompt": prompt} | ({"echo": True, "logprobs": 1} if weighs else {})
        arguments: dict[str, Any] = {"messages": messages}
        if is_begun and self.form == Form.PREFIX:
            messages[-1]["prefix"] = True
        if is_begun and self.form == Form.FINAL_MESSAGE:
            switches = {"continue_final_message": True, "add_generation_prompt": False}
            arguments["extra_body"] = switches | ({"prompt_logprobs": 0} if weighs else {})
        return arguments | ({"logprobs": True, "top_logprobs": self.top} if self.top else {})


def routes_of(model: Model, ability: Ability, *, on_trial: bool) -> list[Route]:
    """Those worth a trial, the best first. The model's own chat template is better than plain text."""
    provider, _ = provider_of(model)
    is_any_server = provider in OPENAI_PROTOCOL and bool(address_of(model))
    takes_text = is_posted(model) or provider in load_litellm().openai_text_completion_compatible_providers
    if is_any_server:
        chats = [Form.FINAL_MESSAGE, Form.PREFILL, Form.PREFIX]
    elif provider in ("deepseek", "mistral", "codestral"):
        chats = [Form.PREFIX]
    else:
        chats = [] if provider in ("openai", "azure") else [Form.PREFILL]
    if ability == Ability.WEIGH:
        ways = [(Form.FINAL_MESSAGE, 0)] * is_any_server + [(Form.TEXT, 0)] * takes_text
    else:
        has_top = is_any_server or supports(model, "top_logprobs")
        tops = [5 if provider == "fireworks_ai" else 20] * has_top
        ways = [(form, top) for form in chats for top in (*tops, 0)]
        ways += [(Form.TEXT, 0)] * takes_text + [(Form.RECITAL, top) for top in tops]
    return [Route(ability, form, top, on_trial) for form, top in ways]
