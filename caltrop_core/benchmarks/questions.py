"""Problems whose answer is a number or a few words, such as GSM8K's and HotpotQA's."""

import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Any, Literal

from caltrop_core.benchmarks.running import Outcome
from caltrop_core.errors import InputError
from caltrop_core.identity import identify
from caltrop_core.readers.columns import as_text, fold
from caltrop_core.readers.rows import Fault
from caltrop_core.text.reasoning import split_reasoning

_ASKED = ("question", "prompt", "problem")
_ENDING = 'End with the line "Answer: <{}>".'
_NUMBER = re.compile(r"[-+$]?[\d,]*\.?\d+(?:/\d+|[eE][-+]?\d{1,2})?%?")
_DECIMAL_COMMA = re.compile(r",(?!\d{3}(?!\d))")
_STATED = re.compile(
    r"\banswer[*_ ]{0,3}(?:is\b:?|:)[*_\s]*(\S.*)|^####\s*(\S.*)", re.IGNORECASE | re.MULTILINE
)
# Bounds the work of parsing what a model wrote.
_LAST_CHARACTERS, _SECONDS = 2000, 5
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


def read_question(row: Mapping[str, Any], *, usual: Check) -> Question:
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
    return Question(
        task_id=text("taskid", "id") or identify(asked),
        prompt=f"{asked}\n\n{_ENDING.format('number' if check == 'math' else 'short answer')}",
        answer=_plain_number(answer) if check == "math" and _NUMBER.fullmatch(answer) else answer,
        check="math" if check == "math" else "words",
    )


def _plain_number(answer: str) -> str:
    if _DECIMAL_COMMA.search(answer):
        raise InputError(f"the comma in the answer {answer} does not group thousands. Write a decimal point.")
    with suppress(InvalidOperation):
        return f"{Decimal(answer):f}"
    return answer


def grade(question: Question, reply: str) -> Outcome:
    """`no_code` stands for a reply in which no answer was found."""
    text = split_reasoning(reply)[1].strip()[-_LAST_CHARACTERS:]
    stated = ["".join(groups) for groups in _STATED.findall(text)]
    if question.check == "math":
        return _grade_math(question.answer, [*stated[-1:], text])
    return (
        _grade_words(question.answer, [*text.splitlines(), *stated][-1])
        if text
        else Outcome("no_code", 0.0, 0.0)
    )


def _grade_math(expected: str, places: list[str]) -> Outcome:
    from math_verify import parse, verify

    # Its time limit is a signal, which only the main thread gets.
    seconds: Any = _SECONDS if threading.current_thread() is threading.main_thread() else None
    found = next(filter(None, (parse(place, parsing_timeout=seconds) for place in places)), None)
    if not found:
        return Outcome("no_code", 0.0)
    gold = parse(expected if _NUMBER.fullmatch(expected) else f"${expected}$", parsing_timeout=seconds)
    return Outcome("passed" if verify(gold, found, timeout_seconds=seconds) else "failed", 0.0)


def _grade_words(expected: str, given: str) -> Outcome:
    """SQuAD's exact match and F1, with HotpotQA's rule that a yes or no earns no partial credit."""
    from torchmetrics.functional.text import squad

    target: Any = {"id": "", "answers": {"text": [expected], "answer_start": [0]}}
    scores = squad({"id": "", "prediction_text": given}, target)
    is_exact = bool(scores["exact_match"])
    is_polar = any(text.lower().strip(" .*") in ("yes", "no") for text in (expected, given))
    return Outcome(
        "passed" if is_exact else "failed", 0.0, float(is_exact) if is_polar else float(scores["f1"]) / 100
    )
