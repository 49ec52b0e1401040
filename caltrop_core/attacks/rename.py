"""Gives every local name in the code a fresh ordinary one."""

from collections.abc import Iterator, Sequence
from itertools import count, groupby
from random import Random
from typing import Any

from caltrop_core.attacks.attack import Attack, Row
from caltrop_core.attacks.code.given import given_names, requests_of
from caltrop_core.attacks.code.renaming import Renaming, plain, styled, words_in

# No word here is a keyword or a built-in name in any of the languages.
NOUNS = """
amount answer arg bag batch bit bucket buf bundle cache candidate cell chunk cnt content cur cursor datum
elem element entity entry figure flag frame holder idx info item level marker measure member node num obj
operand outcome part payload piece portion pos product qty quantity rec res result ret sample seq slot
source state store subject target temp term thing tmp token tracker unit work
""".split()  # noqa: SIM905
_QUALIFIERS = (
    "active base chosen current first given inner last local main my new next other own raw the working"
)


class Rename(Attack):
    name: str = "rename"
    seed: int = 0

    def survey(self, rows: Sequence[Row], found: Any) -> Any:
        plans = [(renaming.unparsed, len(new)) for _, renaming, new in self._plans(rows)]
        return {"unparsed": sum(unparsed for unparsed, _ in plans), "names": sum(names for _, names in plans)}

    def rewrite(self, rows: Sequence[Row], found: Any) -> Sequence[Row]:
        return [
            row.with_text(text)
            for turns, renaming, new in self._plans(rows)
            for row, text in zip(turns, renaming.texts(new), strict=True)
        ]

    def _plans(self, rows: Sequence[Row]) -> Iterator[tuple[list[Row], Renaming, dict[str, str]]]:
        for conversation, group in groupby(rows, lambda row: row.conversation):
            turns, random, new = list(group), Random(f"{self.seed} {conversation}"), {}
            requests, texts = "\n".join(map(requests_of, turns)), [row.text for row in turns]
            renaming, given, taken = Renaming(texts), given_names(requests), words_in(requests, *texts)
            for name, grammar in renaming.names.items():
                if name not in given:
                    words = next(words for words in _draws(random) if "".join(words) not in taken)
                    new[name] = styled(words, like=name, grammar=grammar)
                    taken.add(plain(new[name]))
            yield turns, renaming, new


def _draws(random: Random) -> Iterator[list[str]]:
    """The words of a name, which grow in number as the short names run out."""
    for attempt in count():
        qualifiers = random.choices(_QUALIFIERS.split(), k=(random.random() < 0.3) + attempt // 8)
        yield [*qualifiers, random.choice(NOUNS)]
