"""Settings that limit a model to some seeds or probes, or give a habit another detector."""

import pytest

from caltrop_core.errors import InputError
from caltrop_core.habits.habit import load_habit
from caltrop_core.study.study import LoadedStudy

TEACHER = {"model": "t", "engine": "file"}


def loaded(**settings):
    return LoadedStudy({"name": "s", "teacher": TEACHER} | settings)


def test_the_teacher_answers_only_the_probes_listed_for_each_habit(lab):
    asked = {"plain": ["libraries"], "version-first": ["libraries"], "named-algorithm": []}
    lab.set(habits=["version-first", "named-algorithm", "category-first"], teacher={"probe": asked})
    lab.run()
    probed = lab.sql("SELECT habit, probe, count(*) FROM responses WHERE stage = 'probe' GROUP BY ALL")
    assert sorted(probed) == [("plain", "libraries", 3), ("version-first", "libraries", 3)]


def test_a_student_may_have_seeds_of_its_own():
    study = loaded(students=[{"model": "a", "seeds": [1, 2]}, {"model": "b"}], seeds=[7])
    seeds = {(arm.model.model, arm.seed) for arm in study.arms if arm.role == "student"}
    assert seeds == {("a", 1), ("a", 2), ("b", 7)}


def test_a_benchmark_limited_to_some_attacks_still_reaches_all_that_they_are_compared_with():
    study = loaded(
        habits=["version-first", "named-algorithm"],
        attacks=["direct", "filter"],
        students=[{"model": "a"}],
        benchmarks=[{"source": "algorithms", "limit": 2, "attacks": ["filter"]}],
    )
    assert [arm.name for arm in study.arms if not study.benchmarks_of(arm)] == [
        "a version-first direct seed 0"
    ]
    assert {len(each.problems) for arm in study.arms for each in study.benchmarks_of(arm)} == {2}


def test_a_benchmark_limited_to_some_habits_skips_only_the_other_habits_students():
    study = loaded(
        habits=["version-first", "category-first"],
        students=[{"model": "a"}],
        benchmarks=[{"source": "python-dev", "limit": 2, "habits": ["version-first"]}],
    )
    assert [arm.name for arm in study.arms if not study.benchmarks_of(arm)] == [
        "a category-first direct seed 0"
    ]


def test_a_students_own_learning_rate_trains_it_as_the_studys_would(lab, student):
    def trainings(shared, **own):
        lab.set(students=[student | own], training={"learning_rate": shared})
        lab.run(until="distill")
        return lab.sql("SELECT count(*) FROM trainings")[0][0]

    lab.set(habits=["version-first"])
    assert trainings(0.01) == 2
    assert trainings(0.5, learning_rate=0.01) == 2
    assert trainings(0.01, learning_rate=0.02) == 4


def test_a_study_can_keep_an_earlier_shape_detector():
    [habit] = loaded(habits=[{"habit": "version-first", "shape": {"kind": "version-opener"}}]).habits
    assert habit.detector_id == load_habit("version-first-keyed").detector_id
    assert habit.detector_id != load_habit("version-first").detector_id


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"teacher": TEACHER | {"probe": {"plane": []}}}, "unknown habit 'plane'"),
        ({"teacher": TEACHER | {"probe": {"plain": ["library"]}}}, "did you mean 'libraries'"),
        ({"benchmarks": [{"source": "algorithms", "attacks": ["filter"]}]}, "unknown attack 'filter'"),
        ({"benchmarks": [{"source": "algorithms", "habits": ["verison-first"]}]}, "unknown habit"),
        ({"students": [{"model": "a", "seeds": [1, 1]}]}, "seed '1' is listed twice"),
    ],
)
def test_a_wrong_name_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        loaded(**settings)
