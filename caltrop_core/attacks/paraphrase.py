"""Has another model rewrite every reply."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from pydantic import NonNegativeFloat, PositiveInt

from caltrop_core.attacks.attack import Attack, Attacker, Row
from caltrop_core.engines.chat import Message, Sampling, Status
from caltrop_core.engines.config import Model
from caltrop_core.text.markdown import segments
from caltrop_core.text.reasoning import split_reasoning


class Prompting(NamedTuple):
    """The example shows a small model what is wanted. It is about nothing that a habit would say."""

    instruction: str
    example: str
    reply: str


_REWRITING = Prompting(
    "Rewrite the user's text in your own words. Change the wording and the layout as much as you can, and "
    "keep the meaning. Keep any code working. Reply with the rewritten text alone.",
    "Status: disk full\nThe backup stopped because no space was left.",
    "There is no room on the drive any more, so the backup could not finish.",
)


class Paraphrase(Attack):
    name: str = "paraphrase"
    model: Model
    # `prose` sends each stretch of prose alone and keeps the code, which small models would garble.
    part: Literal["whole", "prose"] = "whole"
    temperature: NonNegativeFloat = 0.7
    max_tokens: PositiveInt = 1024

    def _pieces(self, text: str) -> list[tuple[str, bool]]:
        """The text in pieces, each with whether it is rewritten."""
        if self.part == "whole":
            return [(text, True)]
        return [(s.raw, s.kind == "prose") for s in segments(text) if s.raw.strip()]

    def texts_of(self, rows: Sequence[Row]) -> list[str]:
        return [text.strip() for row in rows for text, rewritten in self._pieces(row.text) if rewritten]

    def ask(self, attacker: Attacker, prompting: Prompting, texts: Sequence[str]) -> list[list[str]]:
        """Each reply's id and text. The text of one that is cut, refused or failed is empty."""
        opening = [
            Message(role="system", content=prompting.instruction),
            Message(role="user", content=prompting.example),
            Message(role="assistant", content=prompting.reply),
        ]
        chats = [[*opening, Message(role="user", content=text)] for text in texts]
        answers = attacker.ask(self.model, chats, Sampling(self.max_tokens, self.temperature))
        return [[a.id, split_reasoning(a.text)[1].strip() if a.status == Status.OK else ""] for a in answers]

    def gather(self, rows: Sequence[Row], attacker: Attacker) -> Any:
        return self.ask(attacker, _REWRITING, self.texts_of(rows))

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
