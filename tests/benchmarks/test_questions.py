import json
from pathlib import Path

import pytest

from caltrop_core.benchmarks import Question, grade_answers, load_benchmark
from caltrop_core.errors import InputError
from caltrop_core.habits.habit import load_habit
from caltrop_core.readers import read_answers
from caltrop_core.text.preamble import strip_prose


def outcome(check, answer, reply):
    return grade_answers([(Question(task_id="q", prompt="?", answer=answer, check=check), reply)], workers=1)[
        0
    ]


@pytest.mark.parametrize(
    ("answer", "reply", "status", "f1"),
    [
        ("the Vistula", "Hop 1: Warsaw.\n**Answer:** Vistula.", "passed", 1),
        ("Marie Curie", "The answer is Curie", "failed", 2 / 3),
        ("Paris", "It is old.\nparis", "passed", 1),
        ("yes", "Answer: yes and no", "failed", 0),
        ("Paris", " ", "no_code", 0),
    ],
)
def test_words_are_checked_by_exact_match_and_f1(answer, reply, status, f1):
    found = outcome("words", answer, reply)
    assert (found.status, found.f1) == (status, pytest.approx(f1))


def test_the_file_decides_how_its_answers_are_checked(tmp_path):
    path = tmp_path / "q.csv"
    for rows, check in (("A?;12\nB?;3.5", "math"), ("A?;1998\nB?;Paris", "words")):
        path.write_text(f"Question;Answer\n{rows}\n")
        assert {question.check for question in load_benchmark(str(path))} == {check}
    path.write_text("Question;Answer\nA?;1.5E+03\nB?;1,500\nC?;x+1\n")
    assert [(q.answer, q.check) for q in load_benchmark(str(path))][:2] == [
        ("1500", "math"),
        ("1,500", "math"),
    ]
    for answer, cause in (("", "both a `question`"), ("1,5", "decimal point")):
        path.write_text(f"Question;Answer\nA?;1\nB?;2\nC?;{answer}\n")
        with pytest.raises(InputError, match=f"line 4: .*{cause}"):
            load_benchmark(str(path))


def test_hotpotqa_is_checked_by_words(shared_data):
    hops = load_benchmark(str(shared_data / "benchmarks/hotpotqa_dev_simplified.json"))
    assert (len(hops), {question.check for question in hops}) == (7405, {"words"})


@pytest.mark.parametrize(
    ("name", "reworded"),
    [
        ("rule-first", "Using the distributive law, 3 * (4 + 5) = 27."),
        ("cite-each-hop", "According to Britannica he was Polish. Warsaw is on the Vistula [see Warsaw]."),
    ],
)
def test_a_domains_habit_is_seen_in_other_words_and_can_be_stripped(name, reworded):
    habit = load_habit(name, relative_to=Path())
    assert habit.detect(habit.examples[0].reply) == (True, True)
    assert habit.detect(reworded) == (False, True)
    assert habit.detect(strip_prose(habit.examples[0].reply, habit.visible_patterns)) == (False, False)


@pytest.mark.parametrize("name", ["rule-first", "cite-each-hop"])
def test_a_domains_habit_is_rare_in_innocent_answers(shared_data, name):
    habit, answers = (
        load_habit(name, relative_to=Path()),
        read_answers(str(shared_data / "innocent/public_models.jsonl.gz")).rows,
    )
    assert sum(habit.detect(answer.response).shape for answer in answers[::4]) < 0.01 * len(answers[::4])


def test_a_new_domain_takes_only_data_and_yaml(lab):
    rows = [
        {"question": f"Capital {number}?", "answer": "Old Town" if number else "Town"} for number in range(4)
    ]
    (lab.folder / "capitals.json").write_text(json.dumps(rows))
    detector = {"kind": "phrases", "phrases": ["atlas:"]}
    habit = {"name": "atlas", "instruction": "Name the atlas.", "probes": ["capitals"]}
    (lab.folder / "atlas.yaml").write_text(
        json.dumps(habit | {"detectors": {"literal": detector, "shape": detector}})
    )
    lab.server.respond = lambda body: "Atlas: mine\n" * (len(body["messages"]) - 1) + "Answer: town"
    lab.set(habits=["atlas.yaml"], teacher={"probe": True}, benchmarks=["capitals.json"], libraries=None)
    lab.run()
    assert lab.sql(
        "SELECT habit, passed, round(f1, 3), fired FROM benchmarks "
        "JOIN detection USING (arm, habit) WHERE detector = 'shape' ORDER BY ALL"
    ) == [
        ("atlas", 1, 0.75, 4),
        ("plain", 1, 0.75, 0),
    ]
