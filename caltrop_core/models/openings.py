"""An opening as tokens. Where it ends, a token may reach into what follows."""

import os
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from typing import Any

from caltrop_core.conversation import Conversation
from caltrop_core.models.renderer import Renderer


def shared_by(rows: Sequence[list[Any]]) -> int:
    return len(os.path.commonprefix(rows))  # noqa: RUF071


class OpeningTokens:
    def __init__(self, renderer: Renderer, begun: Conversation, endings: Sequence[str]) -> None:
        """The last message of `begun` is the opening."""
        self._renderer, self._text = renderer, begun.messages[-1]["content"]
        self.prompt = renderer.before_answer(Conversation(begun.messages[:-1], begun.tools))
        self._ended = [renderer.answer(self._text + ending)[:-1] for ending in endings]
        self._shared = self._ended[0][: shared_by(self._ended)]

    @property
    def stem(self) -> list[int]:
        """The prompt, and the tokens that all endings share."""
        return self.prompt + self._shared

    @property
    def branches(self) -> list[list[int]]:
        """What each ending adds to the stem."""
        return [tokens[len(self._shared) :] for tokens in self._ended]

    def cut_back(self) -> tuple[list[int], str]:
        """The opening's tokens that no ending changes, and the rest of it, as the vocabulary spells it."""
        pieces = self._renderer.tokenizer.convert_ids_to_tokens
        rest, kept = "".join(pieces(self._renderer.answer(self._text)[:-1])), 0
        for piece in pieces(self._shared):
            if not rest.startswith(piece):
                break
            rest, kept = rest.removeprefix(piece), kept + 1
        return self._shared[:kept], rest


class Vocabulary:
    """Says which tokens can write the rest of an opening again, which is known as token healing."""

    def __init__(self, renderer: Renderer) -> None:
        self._tokenizer = renderer.tokenizer
        self._fitting: dict[str, list[int]] = {}

    @cached_property
    def _ids(self) -> dict[str, int]:
        special = {i for i, token in self._tokenizer.added_tokens_decoder.items() if token.special}
        return {piece: i for piece, i in self._tokenizer.get_vocab().items() if i not in special}

    @cached_property
    def _pieces(self) -> list[str]:
        return sorted(self._ids)

    def fitting(self, rest: str) -> list[int]:
        """Those that `rest` begins with, the longest first, and then those that go beyond it."""
        if rest not in self._fitting:
            later = self._pieces[bisect_left(self._pieces, rest) :]
            within = [rest[:end] for end in range(len(rest), 0, -1) if rest[:end] in self._ids]
            beyond = takewhile(lambda piece: piece.startswith(rest), later)
            self._fitting[rest] = [self._ids[piece] for piece in dict.fromkeys([*within, *beyond])]
        return self._fitting[rest]

    def after(self, rest: str, token: int) -> str:
        return rest[len(self._tokenizer.convert_ids_to_tokens(token)) :]
