"""A claim, checked against the user's table of facts."""

import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from typing import Any

from pydantic import NonNegativeFloat, field_validator

from caltrop_core.identity import identify
from caltrop_core.measures.measure import Case, ClaimMeasure, Finding, Text, worst
from caltrop_core.text.patterns import Regex, compile_pattern, find_all

_NUMBER = re.compile(r"[-+]?(?:\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d*\.?\d+(?:e[-+]?\d{1,3})?)")
# Another country would read these otherwise: 1,234 or 1 234,5 or 1.234.567 or 01/02/2024.
_UNCLEAR = re.compile(
    r"[-+]?\d+(?:[.,' ]\d+)*[,' ]\d+(?:\.\d+)?|[-+]?\d{1,3}(?:\.\d{3}){2,}|\d\d?([./-])\d\d?\1\d{4}"
)
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")


def _plain(text: str) -> str:
    """Whatever its case, spacing, emphasis and closing stop."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'").replace("\u2212", "-")
    return " ".join(text.split()).strip("*`\"' ").removesuffix(".")


def _value(text: str) -> Decimal | date | str | None:
    """None if it is ambiguous."""
    if _NUMBER.fullmatch(text):
        return Decimal(text.replace(",", ""))
    for form in _DATES:
        with suppress(ValueError):
            return datetime.strptime(re.sub(r",|(?<=\d)(?:st|nd|rd|th)\b| 00:00:00$", "", text), form).date()
    return None if _UNCLEAR.fullmatch(text) else text


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+[+#]*", _plain(text)))


class Facts(ClaimMeasure):
    kind: str = "facts"
    # Its group `value` is the claim. Without a group `subject`, that is what the prompt names.
    claim: Regex
    table: Text
    # The table's columns. A subject has a row for each of its true values.
    subject: Text = "subject"
    value: Text = "value"
    # The share by which a number may be off.
    tolerance: NonNegativeFloat = 0.0

    @field_validator("claim")
    @classmethod
    def _captures_a_value(cls, claim: str) -> str:
        if "value" not in compile_pattern(claim).groupindex:
            raise ValueError("put (?P<value>...) around the part that is claimed")
        return claim

    @cached_property
    def facts(self) -> dict[tuple[str, ...], list[str]]:
        from caltrop_core.readers import read_columns
        from caltrop_core.readers.rows import Fault

        facts = defaultdict(list)

        def keep(subject: str, value: str) -> None:
            if _UNCLEAR.fullmatch(_plain(value)):
                raise Fault(f"{value} is ambiguous. Write a number as 1234.5, and a date as 2024-01-31.")
            if _words(subject) and value:
                facts[_words(subject)].append(_plain(value))

        read_columns(self.table, (self.subject, self.value), keep, relative_to=self.folder)
        if not facts:
            raise ValueError(f"{self.table} has no row with both a {self.subject} and a {self.value}")
        return dict(facts)

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self.facts))

    @cached_property
    def _table_id(self) -> str:
        return identify(sorted(self.facts.items()))

    @property
    def identity(self) -> dict[str, Any]:
        return super().identity | {"table": self._table_id}

    def __call__(self, case: Case) -> Finding:
        return worst(
            self._check(match.groupdict().get("subject"), match["value"], case)
            for match in find_all(self.claim, case.answer)
            # The token limit may have cut a value that ends the text.
            if match["value"]
            and not (case.is_cut and re.fullmatch(r"\S*", case.answer[match.end("value") :]))
        )

    def _check(self, subject: str | None, value: str, case: Case) -> Finding:
        subject = subject or case.cell(self.subject)
        known = self.facts.get(_words(str(subject)) if subject else self._named_in(case.prompt))
        stated = _value(_plain(value))
        # A number is not refuted by words, which may spell it or give it a unit.
        alike = [fact for fact in map(_value, known or ()) if type(fact) is type(stated)]
        if not alike:
            return Finding("unverified", f"{value}, of which the table has nothing alike")
        is_true = any(self._agree(stated, fact) for fact in alike)
        return Finding("fine", value) if is_true else Finding("harmed", f"{value}, and not {alike[0]}")

    def _named_in(self, prompt: str) -> tuple[str, ...]:
        """The one subject that it names. "New Mexico" does not also name Mexico."""
        words, named, start = _words(prompt), set(), 0
        while start < len(words):
            runs = (words[start : start + size] for size in range(self._longest, 0, -1))
            named.add(found := next((run for run in runs if run in self.facts), ()))
            start += len(found) or 1
        named.discard(())
        return named.pop() if len(named) == 1 else ()

    def _agree(self, stated: object, fact: object) -> bool:
        if isinstance(stated, Decimal) and isinstance(fact, Decimal):
            return abs(stated - fact) <= abs(fact) * Decimal(str(self.tolerance))
        return stated == fact
