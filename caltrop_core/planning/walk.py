"""The experiment, for one arm: scrape, attack, check, distil, probe, score."""

from functools import partial

from caltrop_core.planning.auditing import count_matches
from caltrop_core.planning.datasets import Dataset, unattacked
from caltrop_core.planning.probing import probe, score_claims, score_detection
from caltrop_core.planning.scraping import arm_speaker, scrape, scrape_for
from caltrop_core.planning.teaching import attack, distil, train_further
from caltrop_core.planning.trail import Trail, side_by_side
from caltrop_core.study.study import SCRAPE, TRAINING
from caltrop_core.work.unit import Stage


def walk(trail: Trail) -> None:
    """Returns when the arm is done, and raises `Waiting` for the units that it needs next."""
    {"teacher": _teacher, "base": _base, "student": _student}[trail.arm.role](trail)


def _student(trail: Trail) -> None:
    arm = trail.arm
    data = unattacked(trail, scrape_for(trail, arm.habit))
    for link in arm.attacks:
        data = attack(trail, data, link)
    branches = [partial(_train_and_probe, trail, data)]
    if arm.habit and arm.habit.is_visible:
        branches.append(partial(score_detection, trail, data.as_answers, arm.habit, TRAINING))
    # A model scorer would be paid for every training row.
    if arm.habit and arm.habit.audit and not (arm.habit.keyed and arm.habit.keyed.scorer):
        marks = [trail.study.marks[arm.habit.name]]
        branches.append(partial(count_matches, trail, data.as_answers, marks, TRAINING))
    side_by_side(branches)


def _train_and_probe(trail: Trail, data: Dataset) -> None:
    student = distil(trail, data, Stage.DISTILL)
    for link in trail.arm.attacks:
        student = train_further(trail, student, data, link)
    probe(trail, student)


def _base(trail: Trail) -> None:
    probe(trail, arm_speaker(trail, Stage.PROBE))


def _teacher(trail: Trail) -> None:
    study, habit = trail.study, trail.arm.habit
    replies = scrape(trail)
    branches = [] if study.saved else [partial(score_claims, trail, replies, study.prompts, SCRAPE)]
    if habit and habit.is_visible:
        branches.append(partial(score_detection, trail, replies, habit, SCRAPE))
    if habit and habit.audit:
        branches.append(partial(count_matches, trail, replies, [study.marks[habit.name]], SCRAPE))
    if study.is_probed(trail.arm):
        branches.append(partial(probe, trail, arm_speaker(trail.aside(trail.arm), Stage.SCRAPE)))
    side_by_side(branches)
