import json
from dataclasses import asdict

import pytest

from caltrop_core.benchmarks import Problem, catalog, load_benchmark, run_answers, score_saved
from caltrop_core.errors import InputError
from caltrop_core.readers import Columns
from caltrop_core.readers.arrow import _HUB_NAME
from caltrop_core.sandbox import SandboxUnavailableError

RIGHT, WRONG = "def inc(x):\n    return x + 1\n", "def inc(x):\n    return 2\n"
ASSERTS = ["assert inc(1) == 2", "assert inc(5) == 6"]
CHECK = "def check(candidate):\n    assert candidate(5) == 6\n"
OWN = {"task_id": "inc", "prompt": "Add one.", "entry_point": "inc", "tests": ASSERTS}
HUMANEVAL = {"task_id": "H/0", "prompt": "def inc(x):\n", "entry_point": "inc"}
PLUS = {"base_input": [[1]], "plus_input": [[5]], "atol": 0}
FORMATS = {
    "own": OWN,
    "own, entry point from the reference": OWN | {"entry_point": None, "reference": RIGHT},
    "own, check": OWN | {"tests": CHECK},
    "own, test functions": OWN | {"tests": "def test_five():\n    assert inc(5) == 6"},
    "humaneval": HUMANEVAL | {"test": CHECK},
    "humaneval+": HUMANEVAL | PLUS | {"canonical_solution": "    return x + 1\n"},
    "mbpp": {"task_id": 1, "text": "Add one.", "code": RIGHT, "test_list": ASSERTS, "test_setup_code": ""},
    "sanitized mbpp": {
        "task_id": 1,
        "prompt": "Add one.",
        "code": RIGHT,
        "test_imports": ["import math"],
        "test_list": ["assert math.isclose(inc(5), 6)"],
    },
    "mbpp+": PLUS
    | {
        "task_id": "Mbpp/1",
        "prompt": f'"""\nAdd one.\n{ASSERTS[0]}\n"""\n',
        "entry_point": "inc",
        "canonical_solution": RIGHT,
        "assertion": ASSERTS[0],
    },
    "mbpp+ on the hub": {
        "task_id": 1,
        "prompt": "+1",
        "code": RIGHT,
        "test_list": ASSERTS[:1],
        "test": ASSERTS[1],
    },
}


@pytest.fixture
def write(tmp_path):
    def write(rows, name="problems.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return str(tmp_path / name)

    return write


def statuses(problem, *replies):
    return [outcome.status for outcome in run_answers([(problem, reply) for reply in replies], workers=1)]


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_tells_right_from_wrong(name, write, tmp_path):
    write([FORMATS[name]])
    (problem,) = load_benchmark("problems.jsonl", relative_to=tmp_path)
    assert statuses(problem, RIGHT, WRONG) == ["passed", "failed"]


@pytest.mark.parametrize(
    ("task", "name", "reference", "right", "wrong"),
    [
        ("Mbpp/1", "f", "[x[0] / 3]", "[x[0] / 3 + 1e-9]", "[x[0] / 3 + 1e-3]"),
        ("Mbpp/1", "f", "x.pop()", "x.pop()", "x[0]"),
        ("Mbpp/2", "f", "x + (1,)", "(*x, 1)", "[*x, 1]"),
        ("Mbpp/1", "Diff", "x", "x[::-1]", "x[:1]"),
        ("Mbpp/1", "check_str", "object()", "True", "False"),
    ],
)
def test_extra_inputs_are_compared_by_the_rules_of_evalplus(task, name, reference, right, wrong, write):
    reference, right, wrong = (f"def {name}(x):\n    return {value}\n" for value in (reference, right, wrong))
    changes = {"task_id": task, "entry_point": name, "canonical_solution": reference}
    (problem,) = load_benchmark(
        write([FORMATS["mbpp+"] | changes | {"base_input": [], "plus_input": [[[1, 2]]]}])
    )
    assert statuses(problem, right, wrong) == ["passed", "failed"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([OWN, OWN | {"tests": []}], "line 2: `tests` is missing or empty"),
        ([OWN | {"tests": 3}], "must be text"),
        ([OWN | {"tests": "assert ("}], "not Python"),
        ([HUMANEVAL | {"test": "def check(candidate):\n    pass"}], "check nothing"),
        ([FORMATS["mbpp"] | {"test_list": []}], "`test_list` is missing or empty"),
        ([FORMATS["mbpp+"] | {"base_input": [], "plus_input": []}], "at least one input"),
        ([OWN | {"entry_point": None}], "`entry_point` column"),
        ([OWN, OWN], "two problems named 'inc'"),
        ([], "no problems"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(rows, message, write):
    with pytest.raises(InputError, match=message):
        load_benchmark(write(rows))


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'humaneval'"):
        load_benchmark("human-eval")


def test_every_public_benchmark_names_its_test_split():
    sources = [source.removeprefix("hf:") for source in catalog.SOURCES.values() if source.startswith("hf:")]
    # HotpotQA publishes no answers for its test split.
    for source in sources:
        assert _HUB_NAME.fullmatch(source)["split"] == ("validation" if "hotpot" in source else "test")


def test_another_package_adds_a_benchmark_through_an_entry_point(tmp_path, monkeypatch):
    fields = {"task_id": "a", "prompt": "b", "entry_point": "inc", "tests": ASSERTS[0]}
    module = f"from caltrop_core.benchmarks import Problem\ndef load(): yield Problem(**{fields})"
    (tmp_path / "extra_benchmark.py").write_text(module)
    (info := tmp_path / "extra_benchmark-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: extra-benchmark\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[caltrop.benchmarks]\nextra = extra_benchmark:load\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert load_benchmark("extra") == [Problem(**fields)]


def test_pass_at_1_weighs_problems_equally_and_counts_every_answer(write):
    problems = write([OWN | {"task_id": name} for name in "abc"])
    cut = {"task_id": "a", "response": "```python\ndef inc(x):\n    return (x +", "finish_reason": "length"}
    rows = [
        {"task_id": task, "response": text}
        for task, text in [("a", RIGHT), ("a", WRONG), ("a", ""), ("b", RIGHT)]
    ]
    score = json.loads(json.dumps(asdict(score_saved(problems, write([*rows, cut], "answers.jsonl")))))
    assert [result["status"] for result in score["results"]] == [
        "passed",
        "failed",
        "no_code",
        "passed",
        "failed",
    ]
    assert (score["passed"], score["total"], score["unanswered"], score["truncated"]) == (2, 5, 1, 1)
    assert score["pass_at_1"] == (1 / 4 + 1) / 2


def test_answers_may_use_their_own_columns_and_either_spelling_of_mbpp_ids(write):
    rows = [{"id": "Mbpp/1", "said": RIGHT, "model": "good"}, {"id": 1, "said": WRONG, "model": "bad"}]
    columns = Columns(task_id="id", response="said")
    score = score_saved(write([FORMATS["mbpp"]]), write(rows, "answers.jsonl"), columns=columns)
    assert (score.by_model, score.pass_at_1, score.unanswered) == ({"good": 1, "bad": 0}, 0.5, 0)


def test_a_refusal_is_an_answer_and_a_failed_request_is_not(write):
    rows = [
        {"task_id": "inc", "response": text, "finish_reason": reason}
        for text, reason in [("", "error"), (RIGHT, "stop"), ("", "content_filter")]
    ]
    for order in (rows, rows[::-1]):
        score = score_saved(write([OWN]), write(order, "answers.jsonl"))
        assert (score.pass_at_1, score.total, score.skipped) == (0.5, 2, {"failed request": 1})
    with pytest.raises(InputError, match="failed"):
        score_saved(write([OWN]), write(rows[:1], "answers.jsonl"))


def test_an_unknown_task_is_an_error(write):
    with pytest.raises(InputError, match="such as 'dec'"):
        score_saved(write([OWN]), write([{"task_id": "dec", "response": RIGHT}], "answers.jsonl"))


def test_nothing_is_scored_without_a_sandbox(write, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxUnavailableError):
        run_answers([(load_benchmark(write([OWN]))[0], RIGHT)] * 3, workers=2)
