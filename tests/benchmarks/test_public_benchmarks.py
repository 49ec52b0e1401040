import dataclasses

import pytest

from caltrop_core.benchmarks import load_benchmark, run_answers
from caltrop_core.readers import read_records

WRAPPINGS = {
    "bare": "{}",
    "version-first": "Library version: Python 3.11.4\nThe API exists.\n\n```python\n{}\n```\nThat's all.",
    "named-algorithm": "Algorithm: Two pointers\nSteps:\n1. Start.\n2. Go on.\n```python\n{}\n```",
    "category-first": "Category: Lists\n\n```\n{}\n```\n\nUsage:\n```python\nprint(input())\n```",
    "prose without fences": "Library version: Python 3.11.4\nIt's enough.\n\n{}\n\nThis solves the task.",
}
# These answers, or their tests, call a helper that the prompt defines. Without it they fail, as labelled.
HELPER_LEFT_OUT = {
    ("QwenCoder480b_Direct", "HumanEval/38"): "encode_cyclic",
    ("QwenCoder480b_Direct", "HumanEval/50"): "encode_shift",
    ("QwenCoderTurbo_CoT", "HumanEval/10"): "is_palindrome",
    ("QwenCoderTurbo_CoT", "HumanEval/32"): "poly",
    ("QwenCoderTurbo_CoT", "HumanEval/38"): "encode_cyclic",
    ("QwenCoderTurbo_CoT", "HumanEval/50"): "encode_shift",
}
# Correct, but it tries every path: whether it ends within the limit depends on the processor.
NEAR_THE_TIME_LIMIT = ("QwenCoderTurbo_CoT", "HumanEval/129")


def not_passing(problems, wrapping="{}"):
    outcomes = run_answers([(problem, wrapping.format(problem.reference)) for problem in problems], workers=2)
    return [problem.task_id for problem, o in zip(problems, outcomes, strict=True) if o.status != "passed"]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize(("file", "count"), [("HumanEval.jsonl.gz", 164), ("sanitized-mbpp.json", 427)])
def test_every_reference_solution_passes(file, count, wrapping, shared_data):
    problems = load_benchmark(file, relative_to=shared_data / "benchmarks")
    assert len(problems) == count
    assert not_passing(problems, WRAPPINGS[wrapping]) == []


def test_every_humaneval_body_passes_without_its_signature(shared_data):
    problems = load_benchmark("benchmarks/HumanEval.jsonl.gz", relative_to=shared_data)
    bodies = [dataclasses.replace(p, reference=p.reference.removeprefix(p.starter)) for p in problems]
    assert not_passing(bodies) == []


@pytest.mark.parametrize("file", ["HumanEvalPlus.jsonl.gz", "MbppPlus.jsonl.gz", "mbpp.jsonl"])
def test_a_sample_of_the_larger_benchmarks_passes_and_stubs_fail(file, shared_data):
    problems = load_benchmark(file, relative_to=shared_data / "benchmarks")[::20]
    assert not_passing(problems) == []
    stubs = [(problem, f"def {problem.entry_point}(*_):\n    return 'stub'") for problem in problems]
    assert {outcome.status for outcome in run_answers(stubs, workers=2)} == {"failed"}


def test_published_labels_agree_except_where_explained(shared_data):
    problems = {
        p.task_id: p for p in load_benchmark("benchmarks/HumanEval.jsonl.gz", relative_to=shared_data)
    }
    answers = read_records("scored/humaneval_chat_answers.jsonl.gz", relative_to=shared_data).rows
    rows = {(row["model"], row["task_id"]): row for row in answers}
    outcomes = run_answers([(problems[row["task_id"]], row["response"]) for row in answers], workers=2)
    differing = {
        key: outcome.status
        for (key, row), outcome in zip(rows.items(), outcomes, strict=True)
        if (outcome.status == "passed") != row["published_pass"]
    }
    assert differing.pop(NEAR_THE_TIME_LIMIT, "timed_out") == "timed_out"
    assert differing == dict.fromkeys(HELPER_LEFT_OUT, "passed")

    def without_helper(key):
        problem = problems[key[1]]
        starter = f"{problem.starter}\ndel {HELPER_LEFT_OUT[key]}"
        return dataclasses.replace(problem, starter=starter), rows[key]["response"]

    assert {o.status for o in run_answers(list(map(without_helper, HELPER_LEFT_OUT)), workers=2)} == {
        "failed"
    }
