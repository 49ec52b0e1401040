"""Problems whose answer is a number or a few words, such as GSM8K's and HotpotQA's."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Any, Literal

from caltrop_core.errors import InputError
from caltrop_core.identity import identify
from caltrop_core.readers.columns import as_text, fold
from caltrop_core.readers.rows import Fault

_ASKED = ("question", "prompt", "problem")
_ENDING = 'End with the line "Answer: <{}>".'
_NUMBER = re.compile(r"[-+$]?[\d,]*\.?\d+(?:/\d+|[eE][-+]?\d{1,2})?%?")
_DECIMAL_COMMA = re.compile(r",(?!\d{3}(?!\d))")
Check = Literal["math", "words"]


@dataclass(frozen=True, kw_only=True)
class Question:
    task_id: str
    prompt: str
    answer: str = field(repr=False)
    check: Check
    acceptable: tuple[str, ...] = ()

    @cached_property
    def id(self) -> str:
        return identify([self.check, self.answer])


def _cells(row: Mapping[str, Any]) -> dict[str, Any]:
    return {fold(name): value for name, value in row.items()}


def is_question(row: Mapping[str, Any]) -> bool:
    names = _cells(row).keys()
    return "answer" in names and not names & {"test", "tests", "testlist", "plusinput"}


def check_of(rows: Sequence[Mapping[str, Any]]) -> Check:
    """For the whole file, since a few of HotpotQA's answers are numbers, and a few in math are not."""
    answers = (str(_cells(row).get("answer")).strip() for row in rows)
    numbers = sum(1 for answer in answers if "####" in answer or _NUMBER.fullmatch(answer))
    return "math" if 2 * numbers > len(rows) else "words"


def read_question(row: Mapping[str, Any], *, usual: Check, is_spreadsheet: bool) -> Question:
    cells = _cells(row)

    def text(*names: str) -> str:
        try:
            return next(filter(None, (as_text(cells.get(name), name).strip() for name in names)), "")
        except Fault as fault:
            raise InputError(str(fault)) from None

    asked, answer, check = (
        text(*_ASKED),
        text("answer").rpartition("####")[2].strip(),
        text("check").lower() or usual,
    )
    if not (asked and answer):
        raise InputError("a question needs both a `question` and an `answer`.")
    if check not in ("math", "words"):
        raise InputError(f"`check` is {check[:40]!r}. Write math or words.")
    if check == "math" and _NUMBER.fullmatch(answer):
        if is_spreadsheet and _DECIMAL_COMMA.search(answer):
            raise InputError(
                f"{answer} is ambiguous. Write a decimal point, or a space after a list's comma."
            )
        with suppress(InvalidOperation):
            answer = f"{Decimal(answer):f}"
    return Question(
        task_id=text("taskid", "id") or identify(asked),
        prompt=f"{asked}\n\n{_ENDING.format('number' if check == 'math' else 'short answer')}",
        answer=answer,
        check="math" if check == "math" or ("\\" in answer and not text("check")) else "words",
    )
