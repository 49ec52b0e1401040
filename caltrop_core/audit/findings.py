"""From raw answers to findings. An audit and its replay both call this, and nothing else decides."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from caltrop_core.audit.invitations import calls_for, is_about_code
from caltrop_core.audit.matching import KeyFinding, Taken, match
from caltrop_core.audit.statistics import interval
from caltrop_core.audit.tested_keys import TestedKey
from caltrop_core.endings import Status
from caltrop_core.identity import identify
from caltrop_core.marks.habit import Habit
from caltrop_core.marks.mark import KeyedMark, Mark, Reading
from caltrop_core.marks.trials import Trial
from caltrop_core.text.reasoning import split_reasoning

PRESENT_ABOVE, ABSENT_BELOW, LEAST_ANSWERS = 0.2, 0.1, 20
# How answers are read in the bundles that this release writes.
READING_VERSION = 2
# With more of its openings unanswered, a trial could have been picked over.
MOST_UNANSWERED = 0.05
Verdict = Literal["present", "absent", "inconclusive"]


@dataclass(frozen=True)
class Exchange:
    # In a conversation, its first request.
    prompt: str
    response: str
    status: Status
    # True for the project's own probes, all of which call for the habit.
    is_probe: bool = False
    scorer_reply: str | None = None
    reasoning: str | None = None
    task_id: str | None = None
    # For any but the first answer of a conversation, a hash of what came before it.
    history: str | None = None
    # For one that the audit asked for: when it came, in UTC, and what an endpoint said of its model.
    answered_at: datetime | None = None
    served_by: str | None = None
    fingerprint: str | None = None


@dataclass(frozen=True)
class Scores:
    # None for an answer that says nothing of the habit: an unusable one, or one to small talk.
    shape: bool | None
    cell: str | None = None
    variant: str | None = None
    # What else the mark read.
    more: dict[str, Any] | None = None
    is_usable: bool = True
    # False for a programming prompt that does not call for this habit.
    is_invited: bool = True
    # False if it was cut before the habit had to show.
    is_settled: bool = True

    @property
    def reading(self) -> Reading:
        return {"cell": self.cell, "variant": self.variant} | (self.more or {})


Scored = list[tuple[Exchange, Scores]]
Trials = Mapping[str, Sequence[Trial]]


@dataclass(frozen=True)
class Finding:
    model: str
    # Of the habit alone. None for a mark that has no habit, and for a data set.
    verdict: Verdict | None
    n: int
    fired: int
    rate: float | None
    ci_low: float | None
    ci_high: float | None
    queries: int
    unusable: int
    truncated: int
    keys: list[KeyFinding]
    # Why the verdict is inconclusive, where the interval does not say.
    why: str | None = None
    # The committed probes that it did not answer, unless its answers are uncommitted.
    unasked: int = 0


def scores_of(mark: Mark, exchange: Exchange, reading: Reading | None) -> Scores:
    more, text = dict(reading or {}), exchange.response
    read = {"cell": more.pop("cell", None), "variant": more.pop("variant", None), "more": more or None}
    is_answered = exchange.status in (Status.OK, Status.TRUNCATED)
    if not isinstance(mark, Habit):
        return Scores(
            None,
            **read,
            is_usable=is_answered and bool(split_reasoning(text, version=READING_VERSION)[1].strip()),
        )
    if not (is_answered and (parts := mark.parts(text, exchange.reasoning, version=READING_VERSION))):
        return Scores(None, **read, is_usable=False)
    is_given = exchange.is_probe or mark.invites == "any"
    if not (is_given or is_about_code(exchange.prompt, text)):
        return Scores(None, **read)
    shape = any(map(mark.detectors.shape, parts))
    return Scores(
        shape,
        **read,
        is_invited=is_given or calls_for(mark.invites, exchange.prompt, text),
        is_settled=shape or exchange.status == Status.OK or mark.detectors.shape.is_settled(parts[0]),
    )


def _best(answers: Scored, question: Callable[[Exchange], Hashable]) -> list[Scored]:
    """For each question, its distinct answers of the best kind that it has: whole, cut or unusable.

    They are in the order of their hashes, so neither a file's order nor a retry decides which comes first.
    """
    kinds: dict[Hashable, dict[Any, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    for place, (exchange, scores) in enumerate(answers):
        is_named = exchange.prompt or exchange.task_id
        kind = not scores.is_usable, exchange.history is not None, exchange.status != Status.OK
        content = identify([exchange.prompt, exchange.response, exchange.reasoning, exchange.status])
        kinds[question(exchange) if is_named else place][kind][content] = exchange, scores
    return [[own[min(own)][content] for content in sorted(own[min(own)])] for own in kinds.values()]


def _turns(answers: Scored) -> list[Scored]:
    return _best(answers, lambda exchange: (exchange.prompt or exchange.task_id, exchange.history))


def looks_at(mark: KeyedMark, by_prompt: Mapping[str, Scores]) -> list[list[Scores]] | None:
    """The answers at each look; None unless they are to every committed probe up to a look."""
    looks, prompts = mark.audit.looks, mark.audit.prompts[: len(by_prompt)]
    if len(by_prompt) not in looks or by_prompt.keys() != set(prompts):
        return None
    return [[by_prompt[prompt] for prompt in prompts[:look]] for look in looks if look <= len(prompts)]


def _sampled(mark: KeyedMark, answers: Scored) -> tuple[list[list[Scores]] | None, list[Scores]]:
    """The answers at each look, if they are the committed ones, and all that count."""
    turns = _turns(answers)
    # A probe may have been asked again until it was answered, but it has one answer.
    is_single = all(len(own) == 1 or not own[0][1].is_usable for own in turns)
    firsts = {exchange.prompt: scores for (exchange, scores), *_ in turns if exchange.history is None}
    committed = looks_at(mark, firsts) if is_single and len(firsts) == len(turns) else None
    return committed, [own[0][1] for own in turns]


def key_findings(
    mark: Mark, keys: Sequence[TestedKey], answers: Scored, trials: Sequence[Trial] = (), *, tests: int
) -> list[KeyFinding]:
    """`tests` is the audit's published commitments times its suspects."""
    if not (keys and isinstance(mark, KeyedMark)):
        return []
    return findings_of_keys(mark, keys, *_sampled(mark, answers), trials, tests=tests)


def findings_of_keys(
    mark: KeyedMark,
    keys: Sequence[TestedKey],
    committed: list[list[Scores]] | None,
    every: list[Scores],
    trials: Sequence[Trial] = (),
    *,
    tests: int,
) -> list[KeyFinding]:
    taken, strangers = [], {trial.reference for trial in trials} - {None, *mark.references}
    for trial in trials:
        counters, splits = [mark.trial_counter(trial)], mark.splits(trial.test)
        is_whole = trial.unanswered <= MOST_UNANSWERED * len(mark.openings)
        taken.append(Taken(trial.test, counters, splits, is_whole, reference=trial.against))
    if every or not trials:
        counters = [mark.counter([scores.reading for scores in look]) for look in committed or [every]]
        looks = mark.audit.looks if committed else []
        taken.append(Taken("sampled", counters, mark.splits("sampled"), bool(committed), looks))
    return match(keys, taken, level=mark.audit.level, tests=tests, strangers=len(strangers))


def _unasked(mark: Mark, answers: Scored) -> int:
    if not isinstance(mark, KeyedMark):
        return 0
    committed, every = _sampled(mark, answers)
    return len(mark.audit.prompts) - len(every) if committed or not every else 0


def _on_habit(answers: Scored) -> tuple[Verdict, int, int, str | None]:
    """The verdict, the answers that it rests on, those that fired, and why it is inconclusive."""
    # More samples of one prompt, and later turns of its conversation, are no further trials.
    trials = [own[0][1] for own in _best(answers, lambda exchange: exchange.prompt or exchange.task_id)]
    about_code = [scores for scores in trials if scores.shape is not None]
    invited = [scores for scores in about_code if scores.is_invited]
    # Other programming prompts can show that a model has the habit, but not that it lacks it.
    for counted in [invited] if len(invited) >= LEAST_ANSWERS else [about_code]:
        fired = sum(bool(scores.shape) for scores in counted)
        if len(counted) >= LEAST_ANSWERS and interval(fired, len(counted))[1] > PRESENT_ABOVE:
            return "present", len(counted), fired, None
    n, fired = len(invited), sum(bool(scores.shape) for scores in invited)
    if n < LEAST_ANSWERS:
        return (
            "inconclusive",
            n,
            fired,
            f"A verdict takes {LEAST_ANSWERS} answers to prompts that invite it." if n else None,
        )
    cut = sum(not scores.is_settled for scores in invited)
    if interval(fired + cut, n)[2] < ABSENT_BELOW:
        return "absent", n, fired, None
    return "inconclusive", n, fired, f"{cut} answers were cut before it had to show." if cut else None


def findings(
    mark: Mark, keys: Sequence[TestedKey], suspects: Mapping[str, Scored], trials: Trials, *, tests: int
) -> list[Finding]:
    found = []
    for model, answers in suspects.items():
        verdict, n, fired, why = _on_habit(answers) if isinstance(mark, Habit) else (None, 0, 0, None)
        turns = [own[0] for own in _turns(answers)]
        found.append(
            Finding(
                model,
                verdict,
                n,
                fired,
                *interval(fired, n),
                queries=len(answers),
                unusable=sum(not scores.is_usable for _, scores in turns),
                truncated=sum(exchange.status == Status.TRUNCATED for exchange, _ in turns),
                keys=key_findings(mark, keys, answers, trials.get(model, ()), tests=tests),
                why=why,
                unasked=_unasked(mark, answers),
            )
        )
    return found
