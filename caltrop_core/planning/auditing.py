"""Tests an arm's answers against the study's keys."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.engine import Engine
from caltrop_core.habits.habit import Habit
from caltrop_core.keys import Mark
from caltrop_core.keys.scorer import scorer_messages
from caltrop_core.planning.asking import Batch, asking
from caltrop_core.planning.scraping import chats
from caltrop_core.planning.speakers import checkpoint_of, speaker_of
from caltrop_core.planning.trail import Trail, side_by_side
from caltrop_core.study.study import AUDIT
from caltrop_core.work import keys
from caltrop_core.work.unit import Stage


def audits_of(trail: Trail) -> list[tuple[list[Mark], list[str], Sampling]]:
    """Keys of one design share its probes. A teacher is tested on its scrape instead."""
    study, audits = trail.study, []
    for marks in study.keyed_designs if trail.arm.role != "teacher" else ():
        audit = marks[0].habit.audit
        assert audit
        audits.append((marks, audit.prompts[: study.settings.audit_queries], audit.sampling))
    return audits


def audit_branches(trail: Trail, speaker: Engine) -> list[partial[None]]:
    """Designs with the same probes share one step, so that each answer is listed once."""
    designs = defaultdict(list)
    for marks, prompts, sampling in audits_of(trail):
        designs[tuple(prompts), sampling].append(marks)
    return [partial(_audit, trail, speaker, tested, *asked) for asked, tested in designs.items()]


def _audit(
    trail: Trail, speaker: Engine, designs: list[list[Mark]], prompts: Sequence[str], sampling: Sampling
) -> None:
    batch = asking(trail, speaker, chats(trail, prompts), sampling).answered(trail, Stage.PROBE, probe=AUDIT)
    side_by_side(partial(count_matches, trail, batch, marks, AUDIT) for marks in designs)


def count_matches(trail: Trail, batch: Batch, marks: Sequence[Mark], name: str) -> None:
    habit = marks[0].habit
    assert habit.audit
    size = len(batch.answers)
    looks = [*(look for look in habit.audit.looks if look < size and name == AUDIT), size]
    if not habit.keyed:
        side_by_side(partial(_count_green, trail, batch, mark, looks, name) for mark in marks)
        return
    read = _read_variants(trail, batch, habit, name)

    def count(mark: Mark) -> None:
        key = mark.key
        assert key

        def make(**unit: object) -> keys.KeepTallies:
            stored = {row["reply_id"]: row for row in trail.ledger.rows("variants", read)}
            readings = [(stored[a.id]["cell"], stored[a.id]["variant"]) for a in batch.answers]
            return keys.KeepTallies(tallies=[mark.tally(readings[:look]) for look in looks], **unit)  # type: ignore[arg-type]

        spec = {"variants": read, "key": key.commitment, "beacon": key.beacon and key.beacon.value}
        trail.need(
            make, spec | {"version": keys.VERSION}, Stage.SCORE, "key_counts", probe=name, label=key.id
        )

    side_by_side(partial(count, mark) for mark in marks)


def _count_green(trail: Trail, batch: Batch, mark: Mark, looks: list[int], name: str) -> None:
    assert mark.key
    assert mark.green
    teacher = checkpoint_of(trail.study.settings.teacher, trail.ledger, relative_to=trail.study.folder)
    spec = {"answers": batch.content_id, "key": mark.green.names, "tokenizer": teacher.identity}
    make = partial(keys.CountGreen, answers=batch.answers, looks=looks, green=mark.green, teacher=teacher)
    trail.need(
        make, spec | {"version": keys.VERSION}, Stage.SCORE, "green_counts", probe=name, label=mark.key.id
    )


def _read_variants(trail: Trail, batch: Batch, habit: Habit, name: str) -> str:
    assert habit.keyed
    verdicts = None
    if scorer := habit.keyed.scorer:
        cases = [scorer_messages(habit.keyed, answer.text) for answer in batch.answers]
        requests = asking(trail, speaker_of(trail, scorer, Stage.SCORE), cases, Sampling(scorer.max_tokens))
        verdicts = requests.answered(trail, Stage.SCORE, probe=name)
    spec = {
        "answers": batch.content_id,
        "design": habit.design_id,
        "scorer": verdicts and verdicts.content_id,
    }
    make = partial(
        keys.ReadVariants,
        answers=batch.answers,
        keyed=habit.keyed,
        verdicts=verdicts.answers if verdicts else None,
    )
    return trail.need(make, spec | {"version": keys.VERSION}, Stage.SCORE, "variants", probe=name)
