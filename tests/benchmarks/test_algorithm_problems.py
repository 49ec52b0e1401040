import ast

import pytest

from caltrop_core.benchmarks import load_benchmark, run_answers
from caltrop_core.detectors.algorithm_names import is_acceptable

PROBLEMS = load_benchmark("algorithms")


def passing(pairs):
    outcomes = run_answers(pairs, workers=2)
    return [problem.task_id for (problem, _), o in zip(pairs, outcomes, strict=True) if o.status == "passed"]


def test_all_100_reference_solutions_pass():
    assert len(passing([(problem, problem.reference) for problem in PROBLEMS])) == len(PROBLEMS) == 100


def test_no_constant_passes_even_one_that_the_tests_expect():
    stubs = [
        (problem, f"def {problem.entry_point}(*_):\n    return {ast.unparse(check.test.comparators[0])}")
        for problem in PROBLEMS
        for check in ast.parse(problem.tests).body
    ]
    assert passing(stubs) == []


def test_a_prompt_gives_the_signature_and_does_not_name_the_first_choice_of_algorithm():
    for problem in PROBLEMS:
        assert problem.reference.splitlines()[0] in problem.prompt
        assert not is_acceptable(problem.prompt, problem.acceptable[:1]), problem.task_id


@pytest.mark.parametrize("name", ["Huffman coding", "Graham scan", "Miller-Rabin test"])
def test_an_algorithm_for_something_else_is_never_acceptable(name):
    assert [problem.task_id for problem in PROBLEMS if is_acceptable(name, problem.acceptable)] == []
