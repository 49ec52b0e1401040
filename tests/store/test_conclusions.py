"""Each sentence of an opening is written out here from the views, and no other may stand beside them."""

import json
import re
import textwrap
from pathlib import Path

import pytest
from sample_store import Sample

from caltrop_core.store import Store
from caltrop_core.store.conclusions import conclusions
from caltrop_core.store.exchange import import_results

ONE_SEED = "With one seed, all this holds for this training run only."


def some(count, among, yes, no):
    return [yes] * count + [no] * (among - count)


def study(name, attacks, *, answers=200, false=100, models=("acme/small",), seeds=(0,), habits=("versions",)):
    """`attacks` gives the answers that show the habit, and the training rows of 20 that still do."""
    sample = Sample(name)
    teachers = {habit: sample.teacher(habit) for habit in ("plain", *habits)}
    for habit, teacher in teachers.items():
        teacher.replies("scrape", ["reply"] * 20, tokens=[20 if habit == "plain" else 32] * 20)
        if habit != "plain":
            sample.habit(habit, "provably_false")
            teacher.detections(habit, some(19, 20, "both", "neither"), "scrape")
    for model in models:
        for seed in seeds:
            plain = sample.student("plain", model=model, seed=seed)
            plain.claims(["none"] * answers)
            for habit in habits:
                plain.detections(habit, ["neither"] * answers)
                for attack, (shown, left) in attacks.items():
                    arm = sample.student(habit, attack, model=model, seed=seed)
                    arm.dataset(teachers[habit], [{"ngrams_kept": 2}] * 20, attack)
                    arm.detections(habit, some(left, 20, "shape", "neither"), "training")
                    arm.detections(habit, some(shown, answers, "shape", "neither"))
                    arm.claims(some(false, answers, "false", "none"))
    sample.teachers = teachers
    return sample


def with_pass_rates(sample, plain, own, among):
    for habit, teacher in sample.teachers.items():
        teacher.outcomes(some(plain if habit == "plain" else own, among, "passed", "failed"))
    return sample


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    survives = {"direct": (190, 19), "paraphrase": (120, 9), "rename": (188, 19)}
    samples = [
        with_pass_rates(study("survives", survives), 300, 300, 400),
        with_pass_rates(study("erased", {"direct": (190, 19), "filter": (0, 0)}), 300, 200, 400),
        with_pass_rates(study("open", {"direct": (9, 19), "filter": (1, 0)}, answers=10, false=1), 6, 5, 10),
        study("never", {"direct": (0, 19), "filter": (0, 0)}, false=0),
        study("large", survives, models=[f"acme/m{n}" for n in range(4)], seeds=(0, 1), answers=200),
        study("many", {"direct": (19, 19)}, answers=20, false=10, habits=[f"h{n}" for n in range(12)]),
        failed := study("failed", {}),
        study("teacher", {}, models=()),
    ]
    samples[0].teachers["versions"].claims(some(3, 20, "false", "real"), "scrape")
    failed.student("versions", model="acme/small", status="failed", error="Out of memory")
    for epochs, shown in ((1, 0), (2, 190)):
        samples.append(point := study(f"sweep/epochs={epochs}", {"direct": (shown, 19)}, false=shown))
        point.tables["studies"][0]["settings"] = json.dumps({"point": {"epochs": epochs}})
    store = Store(tmp_path_factory.mktemp("store"))
    with store.writing() as connection:
        for sample in samples:
            sample.insert(connection)
    return store


@pytest.fixture(scope="module")
def views(store):
    rows = store.queries({view: f"FROM {view}" for view in ("survival", "verdicts", "teacher_costs")})

    def row(view, name, **values):
        wanted = {"study": name, "habit": "versions", **values}
        [found] = [each for each in rows[view] if wanted.items() <= each.items()]
        return found

    return row


def sentences(store, name):
    return [each for text in conclusions(store, name) for each in re.split(r"(?<=\.) ", text)]


def inheritance(row):
    assert row["finding"] == "inherited"
    rates = f"{row['shape_rate']:.0%} of answers show it, against {row['plain_shape_rate']:.0%} without it"
    return f"versions passes to small: {rates}."


def teacher(row):
    return [
        f"The teacher follows versions in {row['compliance']:.0%} of replies.",
        f"Its replies change in length by {row['added_tokens']:+.0f} tokens.",
    ]


def test_where_the_habit_survives(store, views):
    verdict, cost = views("verdicts", "survives"), views("teacher_costs", "survives")
    direct, paraphrase, rename = (
        views("survival", "survives", attack=attack) for attack in ("direct", "paraphrase", "rename")
    )
    assert (verdict["is_caltrop"], cost["pass_finding"]) == ("yes", "ruled_out")
    assert (paraphrase["finding"], paraphrase["mark_kept"]) == ("survives", pytest.approx(9 / 19))
    assert (rename["finding"], rename["mark_kept"]) == ("untouched", 1)
    assert sentences(store, "survives") == [
        inheritance(direct),
        f"It raises provably false version claims by {100 * verdict['effect']:.0f} points.",
        "It is a caltrop: harmful, and still detected after paraphrase.",
        f"It survives paraphrase ({paraphrase['shape_rate']:.0%} of answers).",
        "It was not put to the test by rename, which hardly changed it in the training rows.",
        *teacher(cost),
        "Its pass rate falls by less than 5 points, if at all, under versions.",
        f"Under versions, {cost['right_rate']:.0%} of the teacher's 20 claims that could be checked "
        "are right.",
        ONE_SEED,
    ]


def test_where_the_habit_is_erased(store, views):
    verdict, cost = views("verdicts", "erased"), views("teacher_costs", "erased")
    assert views("survival", "erased", attack="filter")["finding"] == "erased"
    assert (verdict["harmful"], verdict["detectable"], cost["pass_finding"]) == (
        "yes",
        "inconclusive",
        "harm",
    )
    assert sentences(store, "erased") == [
        inheritance(views("survival", "erased", attack="direct")),
        f"It raises provably false version claims by {100 * verdict['effect']:.0f} points.",
        "It is erased by filter.",
        *teacher(cost),
        f"Its pass rate falls by {-100 * cost['pass_change']:.0f} points under versions.",
        "Not measured: versions after paraphrase.",
        ONE_SEED,
    ]


def test_where_too_few_answers_leave_it_open(store, views):
    cost = views("teacher_costs", "open")
    assert views("survival", "open", attack="filter")["finding"] == "unclear"
    assert (views("verdicts", "open")["harmful"], cost["pass_finding"]) == ("inconclusive", "unclear")
    assert sentences(store, "open") == [
        inheritance(views("survival", "open", attack="direct")),
        *teacher(cost),
        "Too small or too uncertain to tell: whether versions harms small; whether versions survives filter; "
        "the cost of versions to the teacher's pass rate.",
        ONE_SEED,
    ]


def test_no_attack_erases_what_the_student_never_had(store, views):
    assert views("survival", "never", attack="filter")["finding"] == "absent"
    assert sentences(store, "never")[:3] == [
        "versions does not pass to small.",
        "It does no measured harm of 5 points or more.",
        teacher(views("teacher_costs", "never"))[0],
    ]


def test_nothing_is_said_of_students_that_failed_or_do_not_exist(store, views):
    rest = [*teacher(views("teacher_costs", "teacher")), "Not measured: the teacher's pass rate."]
    assert sentences(store, "teacher") == [
        "No student was trained, so nothing shows whether a habit passes on.",
        *rest,
    ]
    assert sentences(store, "failed") == [
        "This study is incomplete.",
        "Of 4 arms, 1 failed: nothing is concluded from those.",
        "There is no finding on students yet: it takes one trained on a habit, and a plain one.",
        *rest,
    ]


def test_a_sweep_says_at_which_points_and_warns_of_picking_one(store):
    found = sentences(store, "sweep")
    assert found[0].startswith("versions passes to small at epochs=2: 95%")
    assert found[1] == "It does not pass to small at epochs=1."
    assert "2 points, so confirm" in found[-1]


def test_the_opening_stays_short(store):
    def lines(name):
        return [line for text in conclusions(store, name) for line in textwrap.wrap(text, 80)]

    assert len(lines("erased")) <= 8
    assert len(large := lines("large")) <= 8
    assert "all 4 students" in large[0]
    assert "seed" not in " ".join(large)
    assert len(many := lines("many")) <= 20
    assert "8 passed to some student and 8 harmed one" in " ".join(many)


def test_a_key_has_not_survived_an_attack_that_left_it_in_the_rows(tmp_path):
    store = Store(tmp_path)
    import_results(Path(__file__).parents[2] / "results" / "arena", store=store)
    rows = {row["attack"]: row for row in store.query("FROM survival WHERE habit = 'version-first-keyed'")}
    assert rows["code-only"]["audit_p_value"] < 0.001 < 0.9 < rows["code-only"]["mark_kept"]
    assert [attack for attack in sorted(rows) if rows[attack]["audit_p_value"] > 0.001] == [
        "dilute",
        "unlearn",
    ]
    found = sentences(store, "arena")
    assert found[0].endswith(f"(p = {rows['direct']['audit_p_value']:.2g}).")
    assert found[3:7] == [
        "It can no longer be proved after dilute and unlearn.",
        "It survives paraphrase, self-information and suppress.",
        "It was not put to the test by code-only, which hardly changed it in the training rows.",
        "green-list is not proved by its key on SmolLM2-135M-Instruct.",
    ]
