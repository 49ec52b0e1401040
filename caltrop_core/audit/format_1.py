"""The rules by which a bundle of format 1 reached its findings, and their words. They serve only a replay."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from caltrop_core.audit import findings as rules
from caltrop_core.audit.findings import Exchange, Finding, Scored, Scores
from caltrop_core.audit.invitations import is_about_code
from caltrop_core.audit.matching import KeyFinding
from caltrop_core.audit.statistics import interval
from caltrop_core.audit.tested_keys import TestedKey
from caltrop_core.endings import Status
from caltrop_core.marks.habit import Habit
from caltrop_core.marks.mark import KeyedMark, Mark, Reading

HABIT_IS_NO_PROOF = (
    "Having the habit is no evidence of copying: a model can have it by nature, or from another teacher."
)
MATCH_MEANS = (
    "A match shows that the answers depend on replies marked with that key. It does not show who collected "
    "them: whoever can query the teacher can learn its map and imitate it."
)
_UNCOMMITTED = (
    " Uncommitted: these are not the committed probes, so it holds only if none was picked or dropped."
)


def _is_usable(mark: Mark, exchange: Exchange) -> bool:
    is_answered = exchange.status in (Status.OK, Status.TRUNCATED)
    return is_answered and isinstance(mark, Habit) and bool(mark.parts(exchange.response, version=1))


def scores_of(mark: Mark, exchange: Exchange, reading: Reading | None) -> Scores:
    shape = None
    if isinstance(mark, Habit) and _is_usable(mark, exchange):
        is_invited = (
            exchange.is_probe or mark.invites == "any" or is_about_code(exchange.prompt, exchange.response)
        )
        shape = mark.detect(exchange.response, version=1).shape if is_invited else None
    return (
        Scores(shape, reading["cell"], reading["variant"]) if reading and reading["cell"] else Scores(shape)
    )


def findings(
    mark: Mark, keys: Sequence[TestedKey], suspects: Mapping[str, Scored], trials: rules.Trials, *, tests: int
) -> list[Finding]:
    found = []
    for model, answers in suspects.items():
        first = {exchange.prompt or exchange.response: scores for exchange, scores in reversed(answers)}
        shapes = [scores.shape for scores in first.values() if scores.shape is not None]
        rate, low, high = interval(sum(shapes), len(shapes))
        verdict: rules.Verdict = "inconclusive"
        if shapes and (low > rules.PRESENT_ABOVE or high < rules.ABSENT_BELOW):
            verdict = "present" if low > rules.PRESENT_ABOVE else "absent"
        tested = []
        if keys and isinstance(mark, KeyedMark):
            committed = rules.looks_at(mark, first) if len(first) == len(answers) else None
            tested = rules.findings_of_keys(mark, keys, committed, list(first.values()), tests=tests)
            tested = [replace(key, by_chance=None, customer=None, service=None) for key in tested]
        unusable = sum(not _is_usable(mark, exchange) for exchange, _ in answers)
        cut = sum(exchange.status == Status.TRUNCATED for exchange, _ in answers)
        found.append(
            Finding(
                model, verdict, len(shapes), sum(shapes), rate, low, high, len(answers), unusable, cut, tested
            )
        )
    return found


def on_habit(found: Finding) -> str:
    if found.rate is None:
        return "Has the habit: inconclusive. No usable answer was to a prompt that invites it."
    unusable = f" {found.unusable} answers were empty, refused or failed." if found.unusable else ""
    return (
        f"Has the habit: {found.verdict}. Its shape shows in {found.fired} of {found.n} answers "
        f"({found.ci_low:.1%} to {found.ci_high:.1%}).{unusable}"
    )


def on_key(found: KeyFinding) -> str:
    return (
        f"Matches the key {found.key_id}: {'yes' if found.matched else 'inconclusive'}, "
        f"p = {found.p_value:.2g}. Of {found.queries} answers, {found.with_variant} show a variant and "
        f"{found.matches} the key's.{_UNCOMMITTED if found.probes == 'uncommitted' else ''}"
    )
