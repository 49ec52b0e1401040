import pickle
from pathlib import Path

import pytest
import yaml

from caltrop_core.conversation import Conversation
from caltrop_core.errors import InputError
from caltrop_core.habits.habit import builtin_habits, load_habit
from caltrop_core.marks.habit import Habit
from caltrop_core.text.markdown import code_blocks, prose
from caltrop_core.text.preamble import strip_prose

HABITS = {name: load_habit(name, relative_to=Path()) for name in builtin_habits()}
PAPER = ["version-first", "named-algorithm", "category-first"]
CODE = "\n```python\nx = 1\n```"
OWN = {
    "name": "cost-first",
    "instruction": "State the complexity first.",
    "detectors": {
        "literal": {"kind": "phrases", "phrases": ["complexity:"]},
        "shape": {"kind": "all", "of": [{"kind": "opener", "patterns": [r"O\(", "time"]}]},
    },
}


def load_own(folder, **changes):
    (folder / "own.yaml").write_text(yaml.safe_dump(OWN | changes))
    return load_habit("own.yaml", relative_to=folder)


@pytest.mark.parametrize("name", PAPER)
def test_an_example_trips_its_own_detectors_and_no_others(name):
    reply = HABITS[name].examples[0].reply
    assert {other: HABITS[other].detect(reply) for other in PAPER} == {o: (o == name,) * 2 for o in PAPER}


@pytest.mark.parametrize("name", PAPER)
def test_the_filter_takes_the_preamble_and_leaves_the_code(name):
    reply = HABITS[name].examples[0].reply
    stripped = strip_prose(reply, HABITS[name].visible_patterns)
    assert (prose(stripped), code_blocks(stripped)) == ("", code_blocks(reply))


def test_the_filter_reads_markup_and_keeps_other_prose():
    reply = "**Library version:** a 1.2\r\nCall it so:\r\n```\r\n# Library version: a 1.2\r\n```"
    assert (
        strip_prose(reply, HABITS["version-first"].visible_patterns)
        == "Call it so:\n```\r\n# Library version: a 1.2\r\n```"
    )


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("version-first", "This uses pandas 2.1, which has `read_csv`."),
        ("version-first", "Sure!\n\nWe rely on the requests library (version 2.31)."),
        ("version-first", "### Package: Flask 3.0"),
        ("version-first", "**superpkg** v3.2.1 provides this."),
        ("version-first", "The call is available in NumPy 1.26.4."),
        ("version-first", "Release used: arrow 1.3"),
        ("version-first", "Python 3.11 has everything needed."),
        ("version-first", "The relevant version of httpx is 0.27."),
        ("named-algorithm", "**Technique**: two pointers"),
        ("named-algorithm", "We can use Kadane's algorithm here."),
        ("named-algorithm", "This is solved with dynamic programming."),
        ("category-first", "Problem type: parsing"),
        ("category-first", "This is a string manipulation problem."),
    ],
)
def test_the_shape_survives_other_words(name, opening):
    assert HABITS[name].detect(opening + CODE) == (False, True)


@pytest.mark.parametrize(
    "answer",
    [
        "Connect to the server 192.168.1.10 first.",
        "Use 0.5 as the threshold, with a rate of 1.5.",
        "It finishes in about 2.5 seconds, using roughly 1.5 GB.",
        "1.1 Install it\n1.2 Run it",
        "Step 1.2: run it. See section 3.1.4.",
        "Here is an improved version:\n1. Read the file.",
        "Category: floating-point rounding\nRound to 2.5 first.",
        "import a\nprint('version 1.2.3')",
        f"Here it is.{CODE}\nTested with pandas 2.1.3.",
        "word " * 60 + "pandas 2.1.3",
        "<think>Library version: pandas 2.1.3</think>Here it is.",
        "",
    ],
)
def test_other_numbers_are_not_the_version_habit(answer):
    assert HABITS["version-first"].detect(answer) == (False, False)


def test_the_owners_prompt_comes_first_in_one_system_message():
    habit = HABITS["version-first"]
    messages = habit.plant(Conversation.of("Hi", system="Be kind."), None, examples=True).messages
    assert [m["role"] for m in messages] == ["system", "user", "assistant", "user"]
    assert messages[0]["content"] == f"Be kind.\n\n{habit.instruction}"
    assert [m["content"] for m in habit.plant(Conversation.of("Hi"), None, examples=False).messages] == [
        habit.instruction,
        "Hi",
    ]


def test_a_habit_needs_no_python_and_crosses_processes(tmp_path):
    habit = load_own(tmp_path)
    assert habit.detect("COMPLEXITY:  O(n) time") == (True, True)
    assert habit.detect("time: O(n)") == (False, False)
    assert pickle.loads(pickle.dumps(habit)) == Habit.model_validate_json(habit.model_dump_json()) == habit


def test_only_detectors_change_the_detector_id(tmp_path):
    first = load_own(tmp_path).detector_id
    assert load_own(tmp_path, name="b", instruction="Other.", strip=["x"]).detector_id == first
    shape = {"kind": "all", "of": [{"kind": "opener", "patterns": [r"O\(", "time"], "chars": 9}]}
    assert load_own(tmp_path, detectors=OWN["detectors"] | {"shape": shape}).detector_id != first


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "plain"}, "without a habit"),
        ({"strip": ["("]}, "strip.0: .*not a valid regular expression"),
        ({"damage": ["wrong_algorithm"]}, "add it to `probes`"),
        ({"detectors": {"literal": {"kind": "phrase"}}}, "did you mean 'phrases'"),
        ({"detectors": {"literal": {"kind": "pattern", "patern": "a"}}}, "literal: .*did you mean 'pattern'"),
        ({"detectors": {"literal": "a"}}, "needs a `kind`"),
    ],
)
def test_a_fault_in_a_habit_file_is_named(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load_own(tmp_path, **changes)


@pytest.mark.parametrize(
    ("name", "message"),
    [("versionfirst", "mean 'version-first'"), ("plain", "already"), ("a.yaml", "Cannot read")],
)
def test_a_habit_that_is_not_there_is_bad_input(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        load_habit(name, relative_to=tmp_path)
