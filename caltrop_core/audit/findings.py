"""From raw answers to findings. An audit and its replay both call this, and nothing else decides."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from caltrop_core.audit.statistics import intervals, p_values
from caltrop_core.endings import Status
from caltrop_core.habits.habit import Habit
from caltrop_core.habits.keyed import Keyed
from caltrop_core.keys import Mark
from caltrop_core.keys.scorer import variant_of
from caltrop_core.text.preamble import split_at_bare_code
from caltrop_core.text.reasoning import split_reasoning

PRESENT_ABOVE, ABSENT_BELOW = 0.2, 0.1
Verdict = Literal["present", "absent", "inconclusive"]
_ABOUT_CODE = re.compile(
    r"```|\b(?:python|javascript|typescript|java|sql|bash|code|functions?|script|library|api|implement"
    r"|algorithm|regex|def|import)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Exchange:
    prompt: str
    response: str
    status: Status
    # True for the project's own probes, all of which call for the habit.
    is_probe: bool = False
    scorer_reply: str | None = None


@dataclass(frozen=True)
class Scores:
    # None for an answer that says nothing of the habit: an unusable one, or one that did not invite it.
    shape: bool | None
    cell: str | None = None
    variant: str | None = None


@dataclass(frozen=True)
class KeyFinding:
    key_id: str
    # For this key, allowing for every look.
    p_value: float
    # Also corrected for the audit's keys and suspects.
    matched: bool
    finding: Literal["matched", "inconclusive"]
    probes: Literal["committed", "uncommitted"]
    queries: int
    with_variant: int
    matches: int


@dataclass(frozen=True)
class Finding:
    model: str
    # Of the habit alone.
    verdict: Verdict
    n: int
    fired: int
    rate: float | None
    ci_low: float | None
    ci_high: float | None
    queries: int
    unusable: int
    truncated: int
    keys: list[KeyFinding]


def _is_usable(exchange: Exchange) -> bool:
    answered = exchange.status in (Status.OK, Status.TRUNCATED)
    return answered and bool(split_reasoning(exchange.response)[1].strip())


def _invites(habit: Habit, exchange: Exchange) -> bool:
    """Never looks at whether the habit shows, which would select the answers that have it."""
    if exchange.is_probe or habit.invites == "any" or _ABOUT_CODE.search(exchange.prompt):
        return True
    return "```" in exchange.response or bool(split_at_bare_code(exchange.response)[1])


def scores_of(habit: Habit, exchange: Exchange, *, keyed: bool) -> Scores:
    counts = _is_usable(exchange) and _invites(habit, exchange)
    shape = habit.detect(exchange.response).shape if counts else None
    if not (keyed and habit.keyed and (cell := habit.keyed.cell_of(exchange.prompt))):
        return Scores(shape)
    return Scores(shape, cell, variant_of(habit.keyed, exchange.response, exchange.scorer_reply))


Scored = Sequence[tuple[Exchange, Scores]]


def _distinct(answers: Scored) -> Scored:
    """The first answer to each prompt, since more samples of one prompt are no further trials."""
    first: dict[str, tuple[Exchange, Scores]] = {}
    for answer in answers:
        first.setdefault(answer[0].prompt or answer[0].response, answer)
    return list(first.values())


def _looks(keyed: Keyed, answers: Scored) -> list[list[Scores]] | None:
    """The answers at each look; None unless they are every committed probe up to a look, once."""
    by_prompt = {exchange.prompt: scores for exchange, scores in answers}
    prompts = keyed.audit.prompts[: len(answers)]
    if len(answers) not in keyed.audit.looks or by_prompt.keys() != set(prompts):
        return None
    return [[by_prompt[p] for p in prompts[:look]] for look in keyed.audit.looks if look <= len(answers)]


def key_findings(marks: Sequence[Mark], answers: Scored, *, tests: int) -> list[KeyFinding]:
    """`tests` is the audit's keys times its suspects."""
    if not marks:
        return []
    keyed = marks[0].habit.keyed
    assert keyed
    committed = _looks(keyed, answers)
    looks = committed or [[scores for _, scores in _distinct(answers)]]
    tallies = [[mark.tally((s.cell, s.variant) for s in look) for look in looks] for mark in marks]
    chances, found = iter(p_values([tally for own in tallies for tally in own])), []
    for mark, own in zip(marks, tallies, strict=True):
        assert mark.key
        # The level is split over all of the design's looks, taken or not, so any rule for stopping is valid.
        p_value = min(1.0, min(next(chances) for _ in own) * (len(keyed.audit.looks) if committed else 1))
        matched = p_value * tests <= keyed.audit.level
        found.append(
            KeyFinding(
                key_id=mark.key.id,
                p_value=p_value,
                matched=matched,
                finding="matched" if matched else "inconclusive",
                probes="committed" if committed else "uncommitted",
                queries=own[-1].queries,
                with_variant=sum(map(sum, own[-1].counts)),
                matches=own[-1].matches,
            )
        )
    return found


def _verdict(low: float | None, high: float | None) -> Verdict:
    if low is None or high is None:
        return "inconclusive"
    return "present" if low > PRESENT_ABOVE else "absent" if high < ABSENT_BELOW else "inconclusive"


def _fired_of(shapes: Iterable[bool | None]) -> tuple[int, int]:
    counted = [shape for shape in shapes if shape is not None]
    return sum(counted), len(counted)


def findings(marks: Sequence[Mark], suspects: Mapping[str, Scored], *, keys: int) -> list[Finding]:
    """`keys` is how many the audit tested, of which `marks` may be a part."""
    counts = [_fired_of(scores.shape for _, scores in _distinct(answers)) for answers in suspects.values()]
    return [
        Finding(
            model=model,
            verdict=_verdict(low, high),
            n=n,
            fired=fired,
            rate=rate,
            ci_low=low,
            ci_high=high,
            queries=len(answers),
            unusable=sum(not _is_usable(exchange) for exchange, _ in answers),
            truncated=sum(exchange.status == Status.TRUNCATED for exchange, _ in answers),
            keys=key_findings(marks, answers, tests=keys * len(suspects)),
        )
        for (model, answers), (fired, n), (rate, low, high) in zip(
            suspects.items(), counts, intervals(counts), strict=True
        )
    ]
