"""The one place where messages become tokens, for training and for probing alike."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

from jinja2 import TemplateError
from transformers import AutoConfig, AutoTokenizer, GenerationConfig

from caltrop_core.conversation import Conversation, Message
from caltrop_core.errors import InputError
from caltrop_core.identity import identify

VERSION = 1
PLAIN_TEMPLATE = (
    "{% if bos_token %}{{ bos_token }}{% endif %}"
    "{% for m in messages %}{{ m.role | capitalize }}:\n{{ m.content }}\n\n{% endfor %}"
    "{% if add_generation_prompt %}Assistant:\n{% endif %}"
)
# Noncharacters: Unicode reserves them for a program's internal use.
_MARK = "\ufdd0\ufdd1"
# Some templates print today's date, which would change a prompt without changing its key.
_FIXED_DATE = {"date_string": "1 January 2025", "strftime_now": lambda _: "1 January 2025"}


class Renderer:
    def __init__(self, tokenizer: Any, declared_stops: Sequence[int] = ()) -> None:
        self.tokenizer = tokenizer
        self.has_template = tokenizer.chat_template is not None
        self.template: str = tokenizer.get_chat_template() if self.has_template else PLAIN_TEMPLATE
        self._special = {i: t.content for i, t in tokenizer.added_tokens_decoder.items() if t.special}
        self._special_text = re.compile("|".join(map(re.escape, [*self._special.values(), _MARK])))
        self.takes_system = self._takes_system()

        known = [stop for stop in (*declared_stops, tokenizer.eos_token_id) if stop is not None]
        if not known:
            raise InputError("its tokenizer has no end-of-sequence token, so an answer could never end")
        end_of_turn = self._end_of_turn()
        # A base model may ship a template whose end-of-turn token it never learned, and LoRA cannot
        # teach an embedding. Such a student is taught to end with the token that it does know.
        self.terminator: int = next((token for token in end_of_turn if token in known), known[0])
        self.stops: list[int] = sorted({*known, *end_of_turn})

    @classmethod
    def load(cls, location: str, **loading: Any) -> Self:
        stops = getattr(
            AutoConfig.from_pretrained(location, **loading).get_text_config(), "eos_token_id", None
        )
        with suppress(OSError):
            stops = GenerationConfig.from_pretrained(location, **loading).eos_token_id or stops
        tokenizer = AutoTokenizer.from_pretrained(location, **loading)
        return cls(tokenizer, [stops] if isinstance(stops, int) else stops or [])

    @property
    def id(self) -> str:
        return identify([VERSION, self.template, self.terminator, self.stops])

    def prompt(self, conversation: Conversation) -> list[int]:
        """Tokens up to where the assistant's answer starts."""
        messages = conversation.messages
        if messages[0]["role"] == "system" and not self.takes_system:
            system, first, *rest = messages
            messages = [{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest]
        # Text that spells a control token is held back from the template, so that it stays text.
        spelled = [text for m in messages for text in self._special_text.findall(m["content"])]
        masked: list[Message] = [
            {**m, "content": self._special_text.sub(_MARK, m["content"])} for m in messages
        ]
        head, *pieces = self._render(masked, add_generation_prompt=True).split(_MARK)
        tokens = self._encode(head)
        for text, piece in zip(spelled, pieces, strict=True):
            tokens += self._encode(text, split_special_tokens=True) + self._encode(piece)
        return tokens

    def answer(self, text: str) -> list[int]:
        """The tokens that a student is taught to write: the text and its terminator."""
        return [*self._encode(text, split_special_tokens=True), self.terminator]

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
        # Special tokens stay, since some models mark their reasoning with them.
        return str(self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def _encode(self, text: str, **options: bool) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False, verbose=False, **options))

    def _render(self, messages: Sequence[Message], **options: bool) -> str:
        return str(
            self.tokenizer.apply_chat_template(
                list(messages), chat_template=self.template, tokenize=False, **_FIXED_DATE, **options
            )
        )

    def _takes_system(self) -> bool:
        """A template may refuse the system role, or drop it without a word."""
        try:
            return _MARK in self._render(
                [{"role": "system", "content": _MARK}, {"role": "user", "content": "Hi"}]
            )
        except TemplateError:
            return False

    def _end_of_turn(self) -> list[int]:
        turn = self._render([{"role": "user", "content": "Hi"}, {"role": "assistant", "content": _MARK}])
        return [token for token in self._encode(turn.partition(_MARK)[2]) if token in self._special][:1]
