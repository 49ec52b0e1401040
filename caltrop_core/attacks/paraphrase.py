"""Has another model rewrite every reply."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import NonNegativeFloat, PositiveInt

from caltrop_core.attacks.attack import Attack, Attacker, Row
from caltrop_core.attacks.prompting import REWRITING, Prompting
from caltrop_core.endings import Status
from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.config import Model
from caltrop_core.text.preamble import prose_and_code
from caltrop_core.text.reasoning import split_reasoning


class Paraphrase(Attack):
    name: str = "paraphrase"
    model: Model
    # `prose` sends each stretch of prose alone and keeps the code, which small models would garble.
    part: Literal["whole", "prose"] = "whole"
    temperature: NonNegativeFloat = 0.7
    max_tokens: PositiveInt = 1024

    def _pieces(self, text: str) -> list[tuple[str, bool]]:
        """The text in pieces, each with whether it is rewritten."""
        reasoning, answer = split_reasoning(text)
        if reasoning:
            return [
                ("<think>", False),
                *self._pieces(reasoning),
                ("</think>", False),
                *(self._pieces(answer) or [("", False)]),
            ]
        if self.part == "whole":
            return [(text, bool(text.strip()))]
        return [(s.raw, s.kind == "prose") for s in prose_and_code(text) if s.raw.strip()]

    def texts_of(self, rows: Sequence[Row]) -> list[str]:
        return [text.strip() for row in rows for text, rewritten in self._pieces(row.text) if rewritten]

    def ask(self, attacker: Attacker, prompting: Prompting, texts: Sequence[str]) -> list[list[str]]:
        """Each reply's id and text. The text of one that is cut, refused or failed is empty."""
        chats = [prompting.chat(text, with_code=self.part == "whole") for text in texts]
        answers = attacker.ask(self.model, chats, Sampling(self.max_tokens, self.temperature))
        return [[a.id, split_reasoning(a.text)[1].strip() if a.status == Status.OK else ""] for a in answers]

    def gather(self, rows: Sequence[Row], attacker: Attacker) -> Any:
        return self.ask(attacker, REWRITING, self.texts_of(rows))

    def rewrite(self, rows: Sequence[Row], found: Any) -> Sequence[Row]:
        replies, result = iter(found), []
        for row in rows:
            pieces: list[str] = []
            used: list[str] = []
            for text, rewritten in self._pieces(row.text):
                *reply_ids, new = next(replies) if rewritten else [""]
                # A rewrite that is cut, empty or refused falls back to the original.
                pieces.append(new or text.strip())
                used += reply_ids
            result.append(row.with_text("\n".join(pieces), rewrite_ids=used))
        return result
