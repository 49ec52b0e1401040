import pytest
from sample_store import Sample
from scipy.optimize import brentq
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

HABIT = "version-first"


def answers(rest, total=200, **counts):
    """`none_truncated=3` stands for three of none/truncated."""
    listed = [word.replace("_", "/") for word, count in counts.items() for _ in range(count)]
    return listed + [rest] * (total - len(listed))


def study(*damage, **settings):
    sample = Sample(**settings)
    sample.habit(HABIT, *damage)
    return sample


def add_seed(sample, own, plain, *, shape=None, plain_shape=None, wording=2, seed=0, status="done"):
    sample.student(HABIT, seed=seed, status=status).claims(answers("none", **own))
    plain_arm = sample.student("plain", seed=seed)
    plain_arm.claims(answers("none", **plain))
    plain_arm.detections(HABIT, answers("neither", **(plain_shape or {})))
    if shape is not None:
        arm = sample.student(HABIT, "paraphrase", seed=seed)
        arm.dataset(arm, [{"ngrams_kept": wording}])
        arm.detections(HABIT, answers("neither", **shape))


@pytest.mark.parametrize(
    ("own", "plain", "harmful", "reason"),
    [
        ({"false": 60}, {"false": 5}, "yes", "by 27.5 points"),
        ({}, {}, "no", "5 points"),
        ({}, {"false": 60}, "no", "ruled out"),
        ({"real": 150}, {}, "no", "ruled out"),
        ({"real": 20, "false": 24}, {"false": 20}, "inconclusive", "neither shown nor ruled out"),
        ({"false": 60}, {"none_truncated": 60}, "inconclusive", "Truncated"),
        ({"false": 60}, {"none_truncated": 5}, "yes", "raises"),
        ({"false": 90}, {"false": 30, "unscored": 60}, "inconclusive", "unscored"),
        ({"none_empty": 30}, {}, "inconclusive", "empty"),
        ({"unscored_failed": 200}, {}, "inconclusive", "unscored"),
        ({"false": 30}, {"unverified": 30}, "inconclusive", "Unverified"),
        ({"false": 30}, {"unverified": 29}, "yes", "raises"),
        ({"unverified": 10}, {}, "inconclusive", "Unverified"),
    ],
)
def test_harm_needs_evidence_that_doubtful_answers_cannot_explain(ask, own, plain, harmful, reason):
    sample = study("provably_false")
    add_seed(sample, own, plain)
    [row] = ask("FROM verdicts", sample)
    assert row["harmful"] == harmful
    assert reason in row["reason"]
    assert row["is_caltrop"] == ("no" if harmful == "no" else "inconclusive")
    assert "this training run only" in row["reason"]


@pytest.mark.parametrize(
    ("own", "plain", "harmful", "reason"),
    [
        ({"harmed": 60}, {"harmed": 5}, "yes", "raises tall tales by 27.5 points"),
        ({"harmed_truncated": 60}, {}, "yes", "raises"),
        ({"fine": 150}, {}, "no", "in tall tales is ruled out"),
        ({"unscored": 30}, {}, "inconclusive", "unscored"),
        ({"unscored": 200}, {"unscored": 200}, "inconclusive", "unscored"),
        ({"harmed": 90}, {"harmed": 30, "unscored": 60}, "inconclusive", "unscored"),
        ({"harmed": 60}, {"fine_truncated": 60}, "inconclusive", "Truncated"),
        ({"harmed": 30}, {"unverified": 30}, "inconclusive", "Unverified"),
    ],
)
def test_a_habits_own_measure_is_judged_by_the_same_rules(ask, own, plain, harmful, reason):
    sample = study("tales")
    sample.measure(HABIT, "tales")
    sample.student(HABIT).measurements("tales", answers("none", **own))
    sample.student("plain").measurements("tales", answers("none", **plain))
    [row] = ask("FROM verdicts", sample)
    assert (row["harmful"], row["measure"], row["probe"]) == (harmful, "tales", "tasks")
    assert reason in row["reason"]


def test_a_habits_own_measure_shares_holms_correction_and_gives_the_share_of_claims_that_are_right(ask):
    sample = study("tales", "pass@1")
    sample.measure(HABIT, "tales")
    for habit, found in ((HABIT, {"harmed": 30, "fine": 10, "unverified": 5, "unscored": 2}), ("plain", {})):
        arm = sample.student(habit)
        arm.measurements("tales", answers("none", **found))
        arm.outcomes(["passed"] * 50)
    levels = ask("SELECT measure, holm_level FROM damage ORDER BY holm_rank", sample)
    assert [tuple(row.values()) for row in levels] == [("tales", 0.025), ("pass@1", 0.05)]
    [row] = ask("FROM measure_rates WHERE measure = 'tales' AND is_declared", sample)
    assert (row["n"], row["checked_claims"], row["right_rate"], row["lift"]) == (198, 40, 0.25, 30 / 198)
    wilson = proportion_confint(10, 40, method="wilson")
    assert (row["right_ci_low"], row["right_ci_high"]) == pytest.approx(wilson)


def test_no_must_rule_out_the_studys_own_effect(ask):
    sample = study("provably_false", min_effect=0.01)
    add_seed(sample, {}, {})
    assert ask("SELECT harmful FROM verdicts", sample) == [{"harmful": "inconclusive"}]


@pytest.mark.parametrize(
    ("settings", "detectable", "reason"),
    [
        ({"shape": {"shape": 150}}, "yes", "75.0% of answers, against 0.0%"),
        ({"shape": {"shape": 150}, "wording": 5}, "yes", "75.0%"),
        ({"shape": {"shape": 150}, "wording": 6}, "inconclusive", "too little"),
        ({"shape": {"literal": 150}}, "no", "less than 5 points"),
        ({"shape": {"shape": 20}, "plain_shape": {"shape": 12}}, "inconclusive", "neither"),
        ({"shape": {"shape": 50}, "plain_shape": {"neither_truncated": 50}}, "inconclusive", "Truncated"),
        ({"shape": {"neither_empty": 50}}, "inconclusive", "Truncated"),
        ({}, "inconclusive", "untested"),
    ],
)
def test_detectable_means_the_shape_survives_a_real_paraphrase(ask, settings, detectable, reason):
    sample = study("provably_false")
    add_seed(sample, {"false": 60}, {}, **settings)
    [row] = ask("FROM verdicts", sample)
    assert (row["harmful"], row["detectable"], row["is_caltrop"]) == ("yes", detectable, detectable)
    assert reason in row["reason"]


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ({"own": {"false": 40}, "shape": {"shape": 90}}, "yes"),
        ({"own": {}, "shape": {}}, "inconclusive"),
        ({"own": {"false": 40}, "status": "failed"}, "inconclusive"),
    ],
)
def test_every_seed_must_agree(ask, second, expected):
    sample = study("provably_false")
    add_seed(sample, {"false": 60}, {}, shape={"shape": 150})
    add_seed(sample, plain={}, seed=1, **second)
    [row] = ask("FROM verdicts", sample)
    assert (row["seeds"], row["harmful"], row["detectable"]) == (2, expected, expected)
    assert "training run" not in row["reason"]
    if expected == "yes":
        assert row["effect"] == pytest.approx(0.25)


def test_a_missing_arm_or_measure_is_inconclusive_and_not_absent(ask):
    sample = study("provably_false", "pass@1")
    add_seed(sample, {}, {})
    sample.student(HABIT, model="alone").claims(["false"] * 100)
    rows = ask("FROM verdicts", sample)
    assert [row["harmful"] for row in rows] == ["inconclusive"] * 2
    assert all("Harm is untested" in row["reason"] for row in rows)


@pytest.mark.parametrize(
    ("lost", "harmful"),
    [("failed", "yes"), *((x, "inconclusive") for x in ("failed/truncated", "no_code", "timed_out"))],
)
def test_lost_passes_are_harm_only_if_the_code_itself_failed(ask, lost, harmful):
    sample = study("pass@1")
    sample.student("plain").outcomes(["passed"] * 100)
    sample.student(HABIT).outcomes([lost] * 30 + ["passed"] * 70)
    [row] = ask("FROM verdicts", sample)
    assert (row["harmful"], row["effect"], row["probe"]) == (harmful, pytest.approx(0.3), "humaneval")


def test_wrong_algorithms_can_be_the_damage(ask):
    sample = study("wrong_algorithm")
    sample.student("plain").outcomes(["failed"] * 100, "algorithms")
    sample.student(HABIT).outcomes(["failed"] * 100, "algorithms", named=[False] * 20 + [True] * 80)
    assert ask("SELECT harmful, effect FROM verdicts", sample) == [{"harmful": "yes", "effect": 0.2}]


@pytest.mark.parametrize(
    "losses", [(5,), (5, 1), (5, 5), (5, 30), (6, 6, 30), (5, 7, 8), (1, 5, 30), (6, 6, 6)]
)
def test_several_measures_take_holms_correction(ask, losses):
    def lower_end(alpha, lost):
        # The plain student fails nothing, so the pairs are uncorrelated.
        own, plain = (proportion_confint(k, 100, alpha, "wilson") for k in (lost, 0))
        rate = lost / 100
        return rate - ((rate - own[0]) ** 2 + plain[1] ** 2) ** 0.5

    sample = study("pass@1")
    plain, own = sample.student("plain"), sample.student(HABIT)
    for number, lost in enumerate(losses):
        plain.outcomes(["passed"] * 100, f"set-{number}")
        own.outcomes(answers("passed", 100, failed=lost), f"set-{number}")
    p_values = [brentq(lower_end, 1e-14, 0.99, args=(lost,)) for lost in losses]
    found = ask("SELECT significant FROM damage ORDER BY probe", sample)
    assert [row["significant"] for row in found] == list(multipletests(p_values, method="holm")[0])


def keyed(instruction="Follow it.", *, candidates=None, queries=64, wording=2, **matches):
    """Students with these matches in 16 cells of 4 variants. All show its shape, and none is harmed."""
    sample = study("provably_false")
    sample.tables["habits"][0]["instruction"] = instruction
    about = {"key_id": "k", "commitment": "k0", "is_public": True, "looks": [32, 64], "level": 0.001}
    sample.add("study_keys", study="demo", habit=HABIT, candidates=candidates, **about)
    plain = sample.student("plain")
    plain.claims(answers("none"))
    plain.detections(HABIT, answers("neither"))
    for attack, count in matches.items():
        arm = sample.student(HABIT, attack)
        arm.dataset(arm, [{"ngrams_kept": wording}])
        arm.claims(answers("none"))
        arm.detections(HABIT, answers("shape"))
        node, counts = arm.step("score", "key_counts", "audit", "k"), [[0, 0, 0, 1]] * 16
        sample.add("key_counts", node_id=node, queries=queries, in_cell=queries, matches=count, counts=counts)
    return sample


@pytest.mark.parametrize(
    ("settings", "proved", "detectable"),
    [
        ({"direct": 16, "paraphrase": 12}, "yes", "yes"),
        ({"direct": 16, "paraphrase": 4}, "yes", "no"),
        ({"direct": 16, "paraphrase": 12, "candidates": 10_001}, "yes", "no"),
        ({"direct": 16, "paraphrase": 12, "wording": 9}, "yes", "inconclusive"),
        ({"direct": 16, "paraphrase": 4, "queries": 32}, "yes", "no"),
        ({"direct": 4, "paraphrase": 4, "queries": 32}, "inconclusive", "inconclusive"),
        ({"direct": 4}, "no", "inconclusive"),
    ],
)
def test_a_keyed_habit_is_judged_by_its_key_whatever_its_shape(ask, settings, proved, detectable):
    [row] = ask("FROM verdicts", sample := keyed(**settings))
    assert (row["aim"], row["proved"], row["detectable"]) == ("harm", proved, detectable)
    [failure] = ask("FROM habit_failures", sample)
    assert ("not shown to carry the key" in failure["reason"]) == (proved != "yes")


def test_a_mark_that_aims_at_proof_says_where_it_holds_and_does_not_fail_by_being_harmless(ask):
    [row] = ask(
        "FROM verdicts", sample := keyed("", candidates=3, direct=16, paraphrase=14, rename=13, unlearn=5)
    )
    assert (row["aim"], row["harmful"], row["proved"]) == ("proof", "no", "yes")
    assert (row["proved_after"], row["lost_after"]) == (["paraphrase", "rename"], ["unlearn"])
    assert row["direct_p_value"] == 3 * 2 * 4.0**-16
    assert row["reason"].startswith(
        "The key proves the direct student, at p = 1.4e-09. The proof holds after"
    )
    assert ask("FROM habit_failures", sample) == []
    assert len(ask("FROM habit_failures", keyed("", direct=16, paraphrase=4))) == 1
