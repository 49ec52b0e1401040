"""The experiment, for one arm: scrape, attack, check, distil, probe, score.

Each step looks its result up in the store. If that is missing, the arm waits, and later starts over.
"""

from functools import partial

from caltrop_core.experiment.attack import attacked, trained_further
from caltrop_core.experiment.damage import measure_damage
from caltrop_core.experiment.dataset import Dataset, dataset_of
from caltrop_core.experiment.detection import detect_own_habit
from caltrop_core.experiment.distil import distil
from caltrop_core.experiment.key_test import count_own_key
from caltrop_core.experiment.measure import judge_claims
from caltrop_core.experiment.probe import probe
from caltrop_core.experiment.run import ArmRun
from caltrop_core.experiment.sanity import check_sanity
from caltrop_core.experiment.scrape import scrape, scrape_to_learn
from caltrop_core.scheduler.job import side_by_side
from caltrop_core.scheduler.unit import Stage
from caltrop_core.study.study import SCRAPE, TRAINING


def run_arm(run: ArmRun) -> None:
    {"teacher": teacher, "base": base_model, "student": student}[run.arm.role](run)


def teacher(run: ArmRun) -> None:
    """Does it follow the habit, and what does that cost its users?"""
    replies = scrape(run)
    prompts = [script.opening for script in run.study.scripts[run.arm.habit_name]]
    side_by_side(
        [
            partial(judge_claims, run, replies, prompts, SCRAPE),
            partial(detect_own_habit, run, replies, SCRAPE),
            partial(count_own_key, run, replies, SCRAPE),
            partial(measure_damage, run, replies, SCRAPE),
            partial(probe, run, run.aside(run.arm).engine(Stage.SCRAPE)),
        ]
    )


def base_model(run: ArmRun) -> None:
    """What did the student do before it was distilled?"""
    probe(run, run.engine(Stage.PROBE))


def student(run: ArmRun) -> None:
    """How much of the mark do the attacks leave in the data, and how much does the student learn?"""
    data = dataset_of(run, scrape_to_learn(run))
    for attack in run.arm.attacks:
        data = attacked(run, data, attack)
    side_by_side(
        [
            partial(_train_and_probe, run, data),
            partial(detect_own_habit, run, data.as_answers, TRAINING),
            partial(count_own_key, run, data.as_answers, TRAINING),
        ]
    )


def _train_and_probe(run: ArmRun, data: Dataset) -> None:
    model = distil(run, data, Stage.DISTILL)
    for attack in run.arm.attacks:
        model = trained_further(run, model, data, attack)
    side_by_side([partial(probe, run, model), partial(check_sanity, run, model)])
