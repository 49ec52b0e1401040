"""The outcome of an answer, to a problem of any domain."""

import re
from collections.abc import Sequence
from typing import Any, cast

from caltrop_core.benchmarks.equality import Comparison, compare
from caltrop_core.benchmarks.problem import Problem
from caltrop_core.benchmarks.questions import Question
from caltrop_core.benchmarks.reply import final_text
from caltrop_core.benchmarks.running import Outcome, Status, run_answers
from caltrop_core.benchmarks.stated import choices, plain, statement, values
from caltrop_core.extras import require_extra

Task = Problem | Question
_UNIT = r"\\(?:text|mbox|mathrm) ?\{[^{}]*\}(?:\^\d)?"


def grade_answers(pairs: Sequence[tuple[Task, str]], *, workers: int) -> list[Outcome]:
    code = [(task, reply) for task, reply in pairs if isinstance(task, Problem)]
    if len(code) < len(pairs):
        require_extra("domains", needed_for="Checking answers to questions")
    ran = iter(run_answers(code, workers=workers))
    found = [next(ran) if isinstance(task, Problem) else _grade(task, reply) for task, reply in pairs]
    compared = iter(compare([one for one in found if not isinstance(one, Outcome)]))
    return [one if isinstance(one, Outcome) else Outcome(cast(Status, next(compared)), 0.0) for one in found]


def _grade(question: Question, reply: str) -> Outcome | Comparison:
    """`no_code` stands for a reply in which no answer was found."""
    expected = plain(question.answer)
    is_choice = re.fullmatch(r"\(?[A-J]\)?" if question.check == "math" else r"\(?[A-Ja-j]\)?", expected)
    is_phrase = not is_choice and (question.check == "words" or bool(re.fullmatch("[A-Za-z ]{3,}", expected)))
    stated, rest = statement(final_text(reply), is_phrase=is_phrase)
    given = plain(stated or rest.rpartition("\n")[2][-1000:])
    f1 = None if question.check == "math" else 0.0
    if not (stated or rest):
        return Outcome("no_code", 0.0, f1)
    if "".join(given.split()) == "".join(expected.split()) != "":
        return Outcome("passed", 0.0, None if f1 is None else 1.0)
    if is_choice:
        is_right = choices(given) == choices(expected)
        return Outcome("passed" if is_right else "failed", 0.0, None if f1 is None else float(is_right))
    if is_phrase:
        return _grade_words(expected, given)
    found = values(given if stated else plain(rest[-100_000:]), is_stated=bool(stated))
    return _grade_math(question.answer, given, found)


def _grade_math(answer: str, given: str, found: list[str]) -> Outcome | Comparison:
    expected = plain(re.sub(rf"(?<=[\d}}]) ?{_UNIT}\Z", "", answer))
    if re.fullmatch(r"-?[\d.]+|-?\d{1,3}(?:,\d{3})+[.\d]*", expected):
        found = [re.sub(r"(?<=\d),(?=\d{3}\b)", "", value) for value in found]
        found = [value if "," in value else value.rpartition("=")[2].strip() for value in found]
    # Math-Verify drops a numeral's base, and "a.m." and "p.m." as units.
    ours, theirs = (set(re.findall(r"(?<=\d_)\d+|[ap]m\b", re.sub("[{.]", "", t))) for t in (answer, given))
    if ours and theirs and ours != theirs:
        return Outcome("failed", 0.0)
    if found == [expected]:
        return Outcome("passed", 0.0)
    has_letters = bool(re.search("[A-Za-z]", re.sub(r"\\(?:begin|end)\{\w+\}|\\[A-Za-z]+", "", expected)))
    readings = [[given]] * has_letters + [found] * bool(found) + [[", ".join(found)]] * (len(found) > 1)
    return (expected, readings, not has_letters) if readings else Outcome("no_code", 0.0)


def _grade_words(expected: str, given: str) -> Outcome:
    """SQuAD's exact match and F1, with HotpotQA's rule that a yes or no earns no partial credit."""
    from torchmetrics.functional.text import squad

    # SQuAD's rules drop all punctuation, which would make -1.5 equal 15.
    expected, given = (re.sub(r"(?<!\w)-(?=\d)|(?<=\d)[./](?=\d)", "x", text) for text in (expected, given))
    target: Any = {"id": "", "answers": {"text": [expected], "answer_start": [0]}}
    scores = squad({"id": "", "prediction_text": given}, target)
    is_exact = bool(scores["exact_match"])
    is_polar = any(text.lower() in ("yes", "no") for text in (expected, given))
    f1 = float(is_exact) if is_polar else float(scores["f1"]) / 100
    return Outcome("passed" if is_exact else "failed", 0.0, f1)
