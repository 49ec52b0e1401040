"""What logged traffic says about the choices that its answers will meet."""

import heapq
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from caltrop_core.audit.invitations import is_about_code
from caltrop_core.conversation import Message
from caltrop_core.identity import identify
from caltrop_core.marks.choice import Choice, passage, passages
from caltrop_core.marks.keyed_choices import LANGUAGES
from caltrop_core.readers import Columns, read_transcripts
from caltrop_core.text.phrases import PhraseSet
from caltrop_core.text.reasoning import split_reasoning

# More would move no share by a point, and a long text says nothing more of its kind.
MOST_READ, MOST_CHARACTERS = 5000, 8000
_MORE_LANGUAGES = ["Rust", "PHP", "Kotlin", "Swift", "C"]
_FENCES = {
    "py": "Python",
    "js": "JavaScript",
    "ts": "TypeScript",
    "cpp": "C++",
    "csharp": "C#",
    "golang": "Go",
}
# These are also ordinary words, or a letter.
_CASED = ("Go", "Swift", "C")


@dataclass(frozen=True)
class Exchange:
    prompt: str
    # None where the log has no reply.
    reply: str | None

    @classmethod
    def of(cls, messages: Sequence[Message]) -> Self:
        """A conversation's first request, and all that was said in answer."""
        prompt = next((message["content"] for message in messages if message["role"] == "user"), "")
        said = (split_reasoning(m["content"])[1] for m in messages if m["role"] == "assistant")
        return cls(prompt[:MOST_CHARACTERS], "\n".join(said).strip()[:MOST_CHARACTERS] or None)

    @cached_property
    def is_about_code(self) -> bool:
        return is_about_code(self.prompt, self.reply or "") or bool(languages_in(self.prompt))


def read_traffic(source: str, columns: Columns) -> tuple[list[Exchange], int, dict[str, int]]:
    """A fair sample of the file's exchanges, how many it holds, and the rows that were left out."""
    log = read_transcripts(source, columns=columns, needs=["prompt"])
    every = (Exchange.of(row.conversation.messages) for row in log.rows)
    sample = heapq.nsmallest(MOST_READ, every, key=lambda each: identify([each.prompt, each.reply]))
    return sample, len(log.rows), log.skipped


def signs_of(choices: Sequence[Choice], exchanges: Sequence[Exchange]) -> list[list[str]]:
    """For each exchange and choice: whether the request has a cue, and whether the logged reply met it."""
    cues, signs = [PhraseSet(choice.cues) for choice in choices], []
    for each in exchanges:
        prompt, answer = passage(each.prompt), passages(each.reply or "")
        met = [bool(choice.sightings(answer, prompt)) for choice in choices]
        cued = PhraseSet.each_is_in(cues, each.prompt)
        reply = ["unanswered" if each.reply is None else "met" if is_met else "unmet" for is_met in met]
        signs.append(
            [f"{'cued' if is_cued else 'uncued'}, {r}" for is_cued, r in zip(cued, reply, strict=True)]
        )
    return signs


def languages_in(text: str) -> set[str]:
    fenced = {_FENCES.get(tag, tag).lower() for tag in re.findall(r"```([a-z+#]+)", text)}
    return {
        name
        for name in (*LANGUAGES, *_MORE_LANGUAGES)
        if name.lower() in fenced
        or re.search(rf"(?<![\w.]){re.escape(name)}(?![\w+#])", text, 0 if name in _CASED else re.IGNORECASE)
    }


def languages_of(exchanges: Sequence[Exchange]) -> list[str]:
    """The commonest first: a student shows best what it learned most."""
    seen = Counter(name for each in exchanges for name in languages_in(f"{each.prompt}\n{each.reply or ''}"))
    return sorted(
        {*LANGUAGES, *seen}, key=lambda name: (-seen[name], [*LANGUAGES, *_MORE_LANGUAGES].index(name))
    )
