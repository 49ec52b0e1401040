"""The one place where conversations become tokens, for training and for probing alike."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from functools import cached_property
from typing import Any, Self

from tokenizers import AddedToken
from transformers import AutoConfig, AutoTokenizer, GenerationConfig

from caltrop_core.conversation import Conversation, Function, Message
from caltrop_core.errors import InputError
from caltrop_core.identity import identify
from caltrop_core.models.checkpoint import Checkpoint
from caltrop_core.models.reasoning import TAG, marks_of
from caltrop_core.models.template import CALL, RETURNED, SAID, ChatTemplate
from caltrop_core.models.tools import PLAIN_FORM, CallForm, in_plain_text

VERSION = 1
# Text that spells a control token is held back from the template, as its number between two noncharacters.
# A template that writes JSON may escape those.
_HELD = re.compile(r"(?:\ufdd0|\\ufdd0)(\d+)(?:\ufdd1|\\ufdd1)")
# How a row's text holds reasoning, and how a model whose template has no marks is taught it.
_INLINE = re.compile(r"\A<think>\n(.*?)\n</think>\n", re.DOTALL)
_SIMPLE_ROLES = re.compile("s?u(au)*a?")


class Renderer:
    def __init__(
        self, tokenizer: Any, declared_stops: Sequence[int] = (), options: Mapping[str, Any] | None = None
    ) -> None:
        self.tokenizer, self.template = tokenizer, ChatTemplate(tokenizer, options or {})
        self.marks = marks = marks_of(self.template)
        tags = [marks.opening.strip(), marks.closing.strip()] if marks else []

        self._known = [stop for stop in (*declared_stops, tokenizer.eos_token_id) if stop is not None]
        if not self._known:
            raise InputError("its tokenizer has no end-of-sequence token, so an answer could never end")
        added = tokenizer.added_tokens_decoder
        ending = self.template.after_question(Message(role="assistant", content=SAID)).partition(SAID)[2]
        special = [token for token in self._encode(ending) if token in added and added[token].special]
        end_of_turn = [token for token in special if added[token].content not in "".join(tags)][:1]
        # A base model may ship a template whose end-of-turn token it never learned, and LoRA cannot
        # teach an embedding. Such a student is taught to end with the token that it does know.
        self.terminator: int = next((token for token in end_of_turn if token in self._known), self._known[0])
        self.stops: list[int] = sorted({*self._known, *end_of_turn})
        # What stands between an answer in a channel and its terminator.
        self.tail = self._until_stop(ending)[0] if marks and marks.lead else ""

        # Tokenizers seldom call `<think>` or `<tool_call>` special, though text must not become them.
        markup = set(re.findall(TAG, " ".join([self.template.source, *tags])))
        unflagged = [t for t in added.values() if not t.special and t.content in markup]
        tokenizer.add_tokens(
            [AddedToken(**t.__getstate__() | {"special": True}) for t in unflagged], special_tokens=True
        )
        self._control = {i: t.content for i, t in added.items() if t.special or t in unflagged}
        self._held = [*self._control.values(), *tags, "\ufdd0", "\\ufdd0"]
        self._spelled = re.compile("|".join(map(re.escape, self._held)))

    @classmethod
    def load(cls, location: str, options: Mapping[str, Any] | None = None, **loading: Any) -> Self:
        config = AutoConfig.from_pretrained(location, **loading)
        stops = getattr(config.get_text_config(), "eos_token_id", None)
        with suppress(OSError):
            stops = GenerationConfig.from_pretrained(location, **loading).eos_token_id or stops
        tokenizer = AutoTokenizer.from_pretrained(location, **loading)
        return cls(tokenizer, [stops] if isinstance(stops, int) else stops or [], options)

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Self:
        try:
            return cls.load(checkpoint.location, json.loads(checkpoint.options), **checkpoint.loading)
        except InputError as error:
            raise InputError(f"{checkpoint.location} cannot be prompted: {error}") from None

    @property
    def id(self) -> str:
        marks = astuple(self.marks) if self.marks else ()
        return identify([VERSION, self.template.source, self.terminator, self.stops, *marks])

    def fitted(self, conversation: Conversation) -> Conversation:
        """The conversation in a form of which the template drops nothing. Raises `InputError` if none is."""
        messages = [*map(self._with_reasoning_placed, conversation.messages)]
        conversation = replace(conversation, messages=messages)
        is_simple = _SIMPLE_ROLES.fullmatch("".join(message["role"][0] for message in messages))
        has_tools = conversation.tools or any("tool_calls" in message for message in messages)
        if (has_tools or not is_simple) and not self.template.shows(self._with_system_placed(conversation)):
            conversation = in_plain_text(conversation)
        return self._with_system_placed(conversation)

    def prompt(self, conversation: Conversation) -> list[int]:
        """Tokens up to where the assistant's next turn starts."""
        return self._tokens(self.template.render(self.fitted(conversation), mask=self._mask))

    def before_answer(self, conversation: Conversation) -> list[int]:
        """The prompt, and the marks of a turn that goes straight to its answer."""
        prompt = self.template.render(self.fitted(conversation), mask=self._mask)
        return self._tokens(
            "".join([*self.marks.begun(prompt, ""), self.marks.lead]) if self.marks else prompt
        )

    def turn(self, fitted: Conversation, index: int, *, ended: bool = True) -> tuple[list[int], list[int]]:
        """The prompt for an assistant's message, and the tokens that a student is taught to write."""
        message = fitted.messages[index]
        prompt = self.template.render(replace(fitted, messages=fitted.messages[:index]), mask=self._mask)
        text, end = self._mask(message["content"]), self.terminator
        if "tool_calls" in message:
            text, end = self._calling(message)
        elif self.marks:
            text = self.marks.lead + text + (self.tail if ended else "")
        else:
            return self._tokens(prompt), self.answer(message["content"])[: None if ended else -1]
        if self.marks:
            prompt, begun = self.marks.begun(prompt, self._mask(message.get("reasoning", "")))
            text = begun + text
        return self._tokens(prompt), self._tokens(text) + [end] * ended

    def answer(self, text: str) -> list[int]:
        """The tokens of a bare text and its terminator."""
        return [*self._encode(text, split_special_tokens=True), self.terminator]

    def calls(
        self, asked: Conversation, prompt: list[int], written: list[int], text: str
    ) -> tuple[str, list[Function]]:
        """Parts the calls from `text`, which is what follows the reasoning in `written`."""
        if self._response_template:
            with suppress(ValueError, KeyError, TypeError):
                parsed = self.tokenizer.parse_response(
                    written, self._response_template, prefix=prompt, tools=list(asked.tools)
                )
                calls = [
                    Function(name=f["name"], arguments=json.dumps(f.get("arguments", {}), ensure_ascii=False))
                    for f in (call["function"] for call in parsed["tool_calls"])
                ]
                return parsed.get("content", "").rstrip(), calls
        for form in filter(None, [self._call_form, PLAIN_FORM]):
            if self.holds(written, form.before) and (found := form.read(text))[1]:
                return found
        return text, []

    @property
    def reads_calls(self) -> bool:
        """Whether calls in the template's own form can be read back."""
        return bool(self._call_form or self._response_template)

    def holds(self, tokens: Sequence[int], mark: str) -> bool:
        """Whether the tokens hold the mark itself, and not text that spells it."""
        return mark in self.decode(tokens) and self._control.keys() & self._encode(mark) <= set(tokens)

    def located(self, text: str) -> tuple[list[int], list[int]]:
        """The text's tokens, and where each ends."""
        found = self.tokenizer(
            text,
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=True,
            verbose=False,
        )
        return list(found["input_ids"]), [end for _, end in found["offset_mapping"]]

    @property
    def opener(self) -> int:
        """What stands before a text that has no prompt."""
        return int(self.terminator if self.tokenizer.bos_token_id is None else self.tokenizer.bos_token_id)

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def _encode(self, text: str, **options: bool) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False, verbose=False, **options))

    def _mask(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._spelled.sub(lambda found: f"\ufdd0{self._held.index(found[0])}\ufdd1", value)
        if isinstance(value, dict):
            return {self._mask(name): self._mask(item) for name, item in value.items()}
        return [*map(self._mask, value)] if isinstance(value, list) else value

    def _tokens(self, masked: str) -> list[int]:
        head, *pieces = _HELD.split(masked)
        tokens = self._encode(head)
        for number, piece in zip(pieces[::2], pieces[1::2], strict=True):
            tokens += self._encode(self._held[int(number)], split_special_tokens=True) + self._encode(piece)
        return tokens

    def _with_reasoning_placed(self, message: Message) -> Message:
        if self.marks and message["role"] == "assistant" and (inline := _INLINE.match(message["content"])):
            return message | {"reasoning": inline[1], "content": message["content"][inline.end() :]}
        if not self.marks and (reasoning := message.get("reasoning")):
            message = message | {"content": f"<think>\n{reasoning}\n</think>\n{message['content']}"}
            del message["reasoning"]
        return message

    def _with_system_placed(self, conversation: Conversation) -> Conversation:
        if self.template.takes_system or [m["role"] for m in conversation.messages[:2]] != ["system", "user"]:
            return conversation
        system, first, *rest = conversation.messages
        first = first | {"content": f"{system['content']}\n\n{first['content']}"}
        return replace(conversation, messages=[first, *rest])

    def _until_stop(self, text: str) -> tuple[str, int | None]:
        places = [(text.find(self.decode([stop])), stop) for stop in self.stops]
        place, stop = min((found for found in places if found[0] >= 0), default=(None, None))
        return text[:place], stop

    def _calling(self, message: Message) -> tuple[str, int]:
        """A turn with calls as the template writes it, less its reasoning, and the token that ends it."""
        turn = Message(role="assistant", content=message["content"], tool_calls=message["tool_calls"])
        cue = self.template.after_question()
        cue = self.marks.unopened(cue) if self.marks else cue

        def written(*turns: Message) -> tuple[str, int | None]:
            text = self.template.after_question(*turns, mask=self._mask)
            return self._until_stop(text[len(os.path.commonprefix([cue, text])) :])  # noqa: RUF071

        # Some templates end a call only once its result follows.
        result = Message(role="tool", content=RETURNED, tool_call_id=turn["tool_calls"][0]["id"])
        text, stop = written(turn, result)
        if not text or RETURNED in text:
            text, stop = written(turn)
        text = self.marks.after_empty(text) if self.marks else text
        # Some put a turn's text after its results, where the model would not be taught it.
        said = self._mask(turn["content"])
        text = text if said.strip() in text else said + text
        return text, stop if stop is not None and stop in self._known else self.terminator

    @cached_property
    def _call_form(self) -> CallForm | None:
        written = self._calling(Message(role="assistant", content="", tool_calls=[CALL]))[0]
        return CallForm.of(written.removeprefix(self.marks.lead if self.marks else ""))

    @cached_property
    def _response_template(self) -> Any:
        """The model's own, or the one that TRL keeps for its chat template."""
        from trl.chat_template_utils import add_response_schema

        with suppress(ValueError):
            return self.tokenizer.response_template or add_response_schema(self.tokenizer).response_template
