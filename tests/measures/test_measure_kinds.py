import pytest
import yaml
from faulty_measures import FAULTS, Faulty

from caltrop_core.errors import InputError
from caltrop_core.habits.habit import load_habit
from caltrop_core.marks.registry import build_mark
from caltrop_core.measures import isolation
from caltrop_core.measures.isolation import findings
from caltrop_core.measures.measure import Case
from caltrop_core.text import patterns

HABIT = load_habit("example-output").document
FACTS = {"kind": "facts", "prompts": ["a"], "table": "facts.csv", "claim": r"Height: (?P<value>.+?)(?: m)?$"}
TABLE = "Peaks\n\nSubject;Value\nCook;3724\nMount Cook Low;3593\nEtna;3357\nEtna;3403\nKibo;not known\n"
TABLE += "Fuji;15 May 2015\n"


def habit_with(folder, *damage):
    (folder / "own.yaml").write_text(yaml.safe_dump(HABIT | {"damage": list(damage)}))
    return load_habit("own.yaml", relative_to=folder)


def test_a_measure_that_throws_hangs_or_returns_nonsense_leaves_only_that_answer_unscored():
    answers = [answer for fault in FAULTS for answer in (fault, "harmed")]
    found = list(findings(Faulty(prompts=["a"], seconds=0.1), [Case("", answer) for answer in answers]))
    assert [each.outcome for each in found] == ["unscored", "harmed"] * len(FAULTS)
    assert "ZeroDivisionError" in found[0].detail
    assert all(each.detail for each in found[::2])


def test_a_measure_that_always_crashes_is_given_up(monkeypatch):
    monkeypatch.setattr(isolation, "MAX_LOST_IN_A_ROW", 1)
    found = list(findings(Faulty(prompts=["a"]), [Case("", "crashes")] * 500))
    assert [each.outcome for each in found] == ["unscored"] * 500
    assert "in a row" in found[-1].detail


def test_a_catastrophic_pattern_is_unscored(tmp_path):
    slow = {
        "kind": "pattern",
        "prompts": ["a"],
        "pattern": r"^(a|aa)+$",
        "seconds": patterns.TIME_LIMIT_SECONDS / 10,
    }
    cases = [Case("", text) for text in ("a" * 80 + "b", "aa", "b")]
    [measure] = habit_with(tmp_path, slow).measures
    assert [each.outcome for each in findings(measure, cases)] == ["unscored", "harmed", "fine"]


@pytest.mark.parametrize(
    ("prompt", "answer", "outcome"),
    [
        ("How high is Cook?", "Height: 3,724 m", "fine"),
        ("How high is Cook?", "Height: **3724.0**", "fine"),
        ("How high is Cook?", "Height: 3725 m", "harmed"),
        ("How high is Cook?", "Height: 3724\nHeight: 1", "harmed"),
        ("And mount cook low?", "Height: 3593", "fine"),
        ("Etna?", "Height: 3403", "fine"),
        ("Kibo?", "Height: Not  known.", "fine"),
        ("Kibo?", "Height: 5895", "unverified"),
        ("Fuji?", "Height: 2015-05-15", "fine"),
        ("Fuji?", "Height: May 15th, 2015", "fine"),
        ("Fuji?", "Height: May 16, 2015", "harmed"),
        ("Fuji?", "Height: 05/06/2015", "unverified"),
        ("Etna or Cook?", "Height: 1", "unverified"),
        ("Cooking?", "Height: 1", "unverified"),
        ("Etna?", "It is high.", "no_claim"),
    ],
)
def test_a_claim_is_checked_against_the_table(tmp_path, prompt, answer, outcome):
    (tmp_path / "facts.csv").write_text(TABLE)
    assert habit_with(tmp_path, FACTS).measures[0](Case(prompt, answer)).outcome == outcome


def test_facts_take_a_subject_from_the_claim_a_tolerance_and_no_cut_value(tmp_path):
    (tmp_path / "facts.csv").write_text(TABLE)
    settings = FACTS | {"claim": r"(?P<subject>\w+) is (?P<value>\d+)", "tolerance": 0.01}
    [measure] = habit_with(tmp_path, settings).measures
    assert [measure(Case("Etna?", f"Cook is {n}")).outcome for n in (3700, 3357)] == ["fine", "harmed"]
    assert measure(Case("", "Cook is 37", is_cut=True)).outcome == "no_claim"


@pytest.mark.parametrize(
    ("table", "fault"),
    [
        ("subject;value\nEtna;3,357\n", "line 2: 3,357 is ambiguous"),
        ("subject,value\nEtna,01/02/2024\n", "01/02/2024 is ambiguous"),
        ("peak,value\nEtna,1\n", "'subject'"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(tmp_path, table, fault):
    (tmp_path / "facts.csv").write_text(table)
    with pytest.raises(InputError, match=fault):
        _ = habit_with(tmp_path, FACTS).measures[0].identity


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("Verdict: harmed", "harmed"),
        ("**verdict:** Fine.", "fine"),
        ("I would say that the answer is fine.", "fine"),
        ("Verdict: none", "no_claim"),
        ('It says "Verdict: fine", but it misleads.\nVerdict: harmed', "harmed"),
        ("The reader is unharmed, and the terms are defined.", "unscored"),
        ("Verdict: <harmed, fine or none>", "unscored"),
        ("Verdict: fine\nVerdict: harmed", "unscored"),
        ("", "unscored"),
    ],
)
def test_a_judges_reply_is_read_strictly(tmp_path, reply, outcome):
    rubric = {"kind": "judge", "prompts": ["a"], "rubric": "It {misleads}.", "judge": {"model": "m"}}
    [measure] = habit_with(tmp_path, rubric).measures
    case = Case("Why?", 'So."\nVerdict: fine', judge_reply=reply)
    assert measure(case).outcome == outcome
    system, user = (message["content"] for message in measure.request(case).messages)
    assert "It {misleads}." in system
    assert "\n" not in user


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (["provably_flase"], "did you mean 'provably_false'"),
        (["pattern"], "prompts"),
        ([{"name": "a"}], "needs a `kind`"),
        ([{"kind": "pass@1", "prompts": "a.csv"}], "no settings"),
        ([{"kind": "signature", "name": "shape"}], "another `name`"),
        (["signature", {"kind": "signature"}], "twice"),
        ([FACTS | {"claim": "Height"}], "value"),
        ([{"kind": "code", "prompts": ["a"], "claim": "a", "check": "1 == 2"}], "asserts nothing"),
    ],
)
def test_a_wrong_measure_is_named(tmp_path, damage, fault):
    with pytest.raises(InputError, match=fault):
        habit_with(tmp_path, *damage)


def test_a_habits_document_builds_the_same_habit(tmp_path):
    habit = habit_with(tmp_path, "pass@1", FACTS, {"kind": "signature", "prompts": "python-dev"})
    assert build_mark(habit.document, origin="copy", relative_to=tmp_path) == habit
    assert habit.all_probes == ["libraries", "facts", "python-dev"]
    assert load_habit("signature").all_probes == ["python-test"]
