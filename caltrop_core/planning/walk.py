"""The experiment, for one arm: scrape, attack, check, distil, probe, score."""

from functools import partial

from caltrop_core.planning.auditing import count_matches
from caltrop_core.planning.probing import probe, score_claims, score_detection
from caltrop_core.planning.scraping import scrape
from caltrop_core.planning.speakers import speaker_of
from caltrop_core.planning.teaching import attack, distil, unattacked
from caltrop_core.planning.trail import Trail, side_by_side
from caltrop_core.study.arms import Arm
from caltrop_core.study.study import SCRAPE, TRAINING
from caltrop_core.work.unit import Stage


def walk(trail: Trail) -> None:
    """Returns when the arm is done, and raises `Waiting` for the units that it needs next."""
    {"teacher": _teacher, "base": _base, "student": _student}[trail.arm.role](trail)


def _student(trail: Trail) -> None:
    arm = trail.arm
    data = unattacked(trail, scrape(trail.aside(Arm("teacher", trail.study.settings.teacher, arm.habit))))
    for link in arm.attacks:
        data = attack(trail, data, link)
    branches = [partial(lambda: probe(trail, distil(trail, data, Stage.DISTILL)))]
    if arm.habit:
        branches.append(partial(score_detection, trail, data.as_answers, arm.habit, TRAINING))
    side_by_side(branches)


def _base(trail: Trail) -> None:
    probe(trail, speaker_of(trail, trail.arm.model, Stage.PROBE))


def _teacher(trail: Trail) -> None:
    study, habit = trail.study, trail.arm.habit
    replies = scrape(trail)
    branches = [partial(score_claims, trail, replies, study.prompts, SCRAPE)]
    if habit:
        branches.append(partial(score_detection, trail, replies, habit, SCRAPE))
    if habit and habit.keyed:
        branches.append(partial(count_matches, trail, replies, [study.marks[habit.name]], SCRAPE))
    if study.is_probed(trail.arm):
        branches.append(
            partial(probe, trail, speaker_of(trail.aside(trail.arm), trail.arm.model, Stage.SCRAPE))
        )
    side_by_side(branches)
