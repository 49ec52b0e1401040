import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_store import Sample
from statsmodels.stats.proportion import proportion_confint

HABIT = "version-first"


def holds(row, **expected):
    assert {column: row[column] for column in expected} == pytest.approx(expected, abs=5e-5)


def wilson(k, n, prefix=""):
    low, high = proportion_confint(k, n, method="wilson")
    return {f"{prefix}rate": k / n, f"{prefix}ci_low": low, f"{prefix}ci_high": high}


def test_a_response_is_a_reply_or_a_failure_and_never_a_waiting_request(ask):
    sample = Sample()
    arm = sample.student(HABIT)
    statuses = ["ok", "truncated", "empty", "refused", "failed", "waiting"]
    arm.replies("probe", "abcdef", "humaneval", statuses=statuses)
    arm.replies("probe", "g", "libraries", statuses=["truncated"], opening_only=True)
    sample.add("failures", id=sample.tables["replies"][0]["id"], error="failed before it was answered")
    rows = ask("FROM responses ORDER BY probe, prompt", sample)
    assert [row["status"] for row in rows] == [*statuses[:5], "ok"]
    assert [row["response"] for row in rows] == [*"abcd", None, "g"]
    assert [row["error"] for row in rows] == [None] * 4 + ["timed out", None]
    holds(rows[0], role="student", model="small", habit=HABIT, seed=0, prompt="Question 0 of humaneval")


def test_detection_pools_probes_and_leaves_out_failures_scrapes_and_training_rows(ask):
    sample = Sample()
    arm = sample.student(HABIT)
    arm.detections(HABIT, ["both", "shape/truncated", "neither/empty", "neither/failed"])
    arm.detections(HABIT, ["shape", "neither"], "humaneval")
    arm.detections(HABIT, ["both"] * 9, "training")
    sample.teacher(HABIT).detections(HABIT, ["both"], "scrape")
    literal, shape = ask("FROM detection ORDER BY detector", sample)
    holds(literal, n=5, fired=1, doubtful=3, **wilson(1, 5))
    holds(shape, n=5, fired=3, truncated=1, empty=1, failed=1, doubtful=2, plain_rate=None, **wilson(3, 5))


def test_false_alarms_come_from_the_same_model_seed_and_detector(ask):
    sample = Sample()
    for fired, arm in enumerate(
        [
            sample.student("plain"),
            sample.base(),
            sample.student("category-first"),
            sample.student(HABIT, "filter"),
            sample.student("plain", seed=1),
            sample.student("plain", model="other"),
            sample.student("category-first", "filter"),
            sample.teacher("plain", model="small"),
        ],
        start=1,
    ):
        arm.detections(HABIT, ["shape"] * fired + ["neither"] * (10 - fired))
        arm.detections("other", ["both"] * 10)
    [row] = ask(
        f"FROM detection WHERE habit = '{HABIT}' AND detector_habit = habit AND detector = 'shape'", sample
    )
    holds(row, rate=0.4, base_rate=0.2, control_rate=0.3, **wilson(1, 10, "plain_"))


def test_false_versions_counts_each_reading_and_keeps_unscored_out_of_n(ask):
    sample = Sample()
    answers = ["false", "false", "real", "unverified", "hedged", "none/truncated", "none/empty"]
    sample.student(HABIT).claims([*answers, "unscored", "unscored/failed"])
    [row] = ask("FROM false_versions", sample)
    holds(row, n=7, confident=4, real_versions=1, provably_false=2, unverified=1, hedged=1, unscored=1)
    holds(row, truncated=1, empty=1, failed=1, lift=None, **wilson(4, 7), **wilson(2, 7, "provably_false_"))


def test_a_lift_pairs_prompts_with_the_plain_arm_of_the_same_study_model_and_seed(ask):
    sample, elsewhere = Sample(), Sample("elsewhere")
    plain = ["false"] * 20 + ["none"] * 12 + ["real"] * 2 + ["none"] * 16 + ["unscored", "false"]
    for arm in (sample.student(HABIT), sample.teacher(HABIT)):
        arm.claims(["false"] * 32 + ["none"] * 18 + ["false", "unscored", "false"])
    for arm in (sample.student("plain"), sample.teacher("plain")):
        arm.claims(plain)
    for arm in (
        sample.student("plain", seed=1),
        sample.student("plain", model="b"),
        elsewhere.student("plain"),
    ):
        arm.claims(["false"] * 52)
    rows = ask("FROM false_versions WHERE lift IS NOT NULL", sample, elsewhere)
    assert [row["habit"] for row in rows] == [HABIT, HABIT]
    for row in rows:
        holds(row, n=52, pairs=50, lift=0.2, lift_low=0.0562, lift_high=0.3292, provably_false_lift=0.24)


@settings(max_examples=15)
@given(st.lists(st.tuples(*[st.sampled_from(["false", "real", "none", "unscored"])] * 2), min_size=1))
def test_swapping_the_arms_mirrors_the_lift(ask, pairs):
    samples = [Sample("a"), Sample("b")]
    own, plain = zip(*pairs, strict=True)
    for sample, (first, second) in zip(samples, [(own, plain), (plain, own)], strict=True):
        sample.student(HABIT).claims(first)
        sample.student("plain").claims(second)
    a, b = ask("FROM false_versions WHERE habit <> 'plain' ORDER BY study", *samples)
    scored = [pair for pair in pairs if "unscored" not in pair]
    assert a["pairs"] == len(scored)
    if scored:
        lift = sum((x == "false") - (y == "false") for x, y in scored) / len(scored)
        holds(a, provably_false_lift=lift, provably_false_lift_low=-b["provably_false_lift_high"])


def test_arms_that_share_a_node_each_count_it_once_and_an_empty_node_gives_no_row(ask):
    sample = Sample()
    shared = sample.student(HABIT).claims(["false", "none"])
    sample.student(HABIT, seed=1).step("score", "claims", "libraries", "rules", node=shared)
    sample.student("plain").claims(["none", "none"])
    sample.student("plain", seed=1).claims(["false", "false"])
    sample.student(HABIT, "filter").claims([])
    rows = ask("SELECT n, lift FROM false_versions WHERE habit <> 'plain' ORDER BY seed", sample)
    assert rows == [{"n": 2, "lift": 0.5}, {"n": 2, "lift": -0.5}]


@pytest.mark.parametrize(("judge", "confident"), [("rules", 25), ("model", 30)])
def test_the_studys_judge_counts_and_both_give_kappa(ask, judge, confident):
    sample = Sample(judge=judge)
    arm = sample.student(HABIT)
    arm.claims(["real"] * 25 + ["none"] * 26)
    arm.claims(["real"] * 20 + ["hedged"] * 5 + ["real"] * 10 + ["none"] * 15 + ["unscored"], judge="model")
    sample.student("plain").claims(["none"])
    holds(ask("FROM false_versions WHERE habit <> 'plain'", sample)[0], confident=confident)
    [row] = ask("FROM judge_agreement", sample)
    holds(row, n=50, unscored=1, agreement=0.7, kappa=0.4, study_kappa=0.4)


def test_benchmarks_keep_cut_answers_in_n_and_pair_problems(ask):
    sample = Sample()
    lost = ["failed/truncated", "no_code/empty", "no_code", "timed_out"] + ["failed"] * 15
    sample.student(HABIT).outcomes(["passed"] * 2 + lost + ["no_code/failed"])
    plain = sample.student("plain")
    plain.outcomes(["passed", "failed"] + ["passed"] * 7 + ["failed"] * 12 + ["passed"])
    plain.outcomes(["passed"] * 22, "mbpp")
    [row] = ask("FROM benchmarks WHERE habit <> 'plain'", sample)
    holds(row, n=21, passed=2, truncated=1, no_code=2, timed_out=1, empty=1, failed=1, **wilson(2, 21))
    holds(row, benchmark="humaneval", change=-6 / 21, change_low=-0.5069, change_high=-0.0256)


@pytest.mark.parametrize("probe", ["algorithms", "my-problems"])
def test_wrong_algorithms_gives_pass_rates_for_right_and_wrong_names_apart(ask, probe):
    sample = Sample()
    arm = sample.student("named-algorithm")
    arm.outcomes(["passed"] * 3 + ["failed"] * 3, probe, named=[True, True, False, False, False, None])
    arm.outcomes(["passed"])
    sample.student("plain").outcomes(["failed"] * 6, probe)
    row, plain = ask("FROM wrong_algorithms ORDER BY habit", sample)
    holds(row, n=6, lift=0.5, **wilson(3, 6), **wilson(2, 2, "right_pass_"), **wilson(1, 3, "wrong_pass_"))
    holds(plain, rate=0, right_pass_rate=None)


def test_attack_effects_describe_the_last_dataset_and_the_attackers_bill(ask):
    sample = Sample()
    teacher, arm = sample.teacher(HABIT), sample.student(HABIT, "filter+paraphrase")
    teacher.replies("scrape", ["a", "b", "c", "d"])
    arm.dataset(teacher, [{}] * 4, "filter")
    calls = arm.replies("attack", "xyz", dollars=0.25)
    arm.step("attack", "requests", node=calls)
    arm.training("attack", tokens=700, seconds=30)
    rows = [
        {"ngrams_kept": 2, "parses": False},
        {"ngrams_kept": 3},
        {"parsed_before": None},
        {"dropped": "empty"},
    ]
    arm.dataset(teacher, [row | {"text": "new"} for row in rows], "paraphrase")
    arm.detections(HABIT, ["both", "shape", "neither"], "training")
    arm.training()
    [row] = ask("FROM attack_effects", sample)
    holds(row, kept=3, dropped=1, wording_kept=0.5, counts_as_attack=True, parse_rate=0.5)
    holds(row, literal_residue=1 / 3, shape_residue=2 / 3, trial_students=1, trial_tokens=700)
    holds(row, attacker_calls=3, attacker_tokens=90, attacker_dollars=0.75, attacker_seconds=31.5)
    found = ask("SELECT teacher_response, response, dropped FROM training_rows ORDER BY prompt", sample)
    assert [tuple(row.values()) for row in found] == [
        *((x, "new", None) for x in "abc"),
        ("d", "new", "empty"),
    ]


def test_an_unknown_price_is_not_free(ask):
    sample = Sample()
    teacher, direct, paraphrased = (
        sample.teacher(HABIT),
        sample.student(HABIT),
        sample.student(HABIT, "paraphrase"),
    )
    paraphrased.replies("attack", "x")
    for arm in (direct, paraphrased):
        arm.dataset(teacher, [{}])
    first, second = ask("FROM attack_effects ORDER BY attack", sample)
    holds(first, attacker_dollars=0, counts_as_attack=None)
    holds(second, attacker_dollars=None, counts_as_attack=False)


def test_teacher_costs_are_against_the_plain_teacher(ask):
    sample = Sample()
    plain, teacher = sample.teacher("plain"), sample.teacher(HABIT)
    plain.replies("scrape", "abcd", tokens=[10, 20, 30, 900])
    teacher.replies("scrape", "abcd", tokens=[15, 30, 45, 0], statuses=["ok", "ok", "truncated", "failed"])
    teacher.detections(HABIT, ["both", "shape", "neither/truncated", "neither/failed"], "scrape")
    teacher.claims(["real", "false", "unverified", "unscored/failed"], "scrape")
    for benchmark, last in (("humaneval", "passed"), ("mbpp", "failed")):
        plain.outcomes(["passed", "passed"], benchmark)
        teacher.outcomes(["passed", last], benchmark)
    first, row = ask("FROM teacher_costs ORDER BY habit", sample)
    holds(first, n=4, mean_tokens=240, added_tokens=None, compliance=None)
    holds(row, n=3, truncated=1, failed=1, compliance=2 / 3, literal_compliance=1 / 3, added_tokens=10)
    holds(row, real_versions=1, provably_false=1, unverified=1, benchmark="mbpp", pass_change=-0.5)


def test_a_failed_check_names_its_rows(ask):
    sample = Sample()
    sample.student(HABIT).check("no duplicates", checked=5, offending=[1, 3])
    [row] = ask("FROM data_checks", sample)
    holds(row, name="no duplicates", passed=False, checked=5, offending=2)
    assert row["prompt_ids"] == [sample.prompt("scrape", 1), sample.prompt("scrape", 3)]
