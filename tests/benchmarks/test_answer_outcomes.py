import dataclasses
import os
import pickle
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caltrop_core.benchmarks import Problem, run_answers, running
from caltrop_core.benchmarks.extraction import extract
from caltrop_core.errors import InputError

RIGHT = "def double(xs):\n    return [2 * x for x in xs]\n"
WRONG = "def double(xs):\n    return xs\n"
BODY = "out = []\nfor x in xs:\n    out.append(2 * x)\nreturn out\n"
INDENTED = "".join(f"    {line}\n" for line in BODY.splitlines())
HELPER = "def twice(x):\n    return 2 * x\n"
USER = "def double(xs):\n    return list(map(twice, xs))\n"
LOOKUP = RIGHT.replace("2 * x", "T[x]")
ARGPARSE = "import argparse\np = argparse.ArgumentParser()\np.add_argument('xs')\nargs = p.parse_args()\n"
PROBLEM = Problem(
    task_id="double",
    prompt="Double each number.",
    entry_point="double",
    starter='from typing import List\n\ndef double(xs: List[int]):\n    """Doubles."""\n',
    reference=RIGHT,
    tests="assert double([1, 2]) == [2, 4]",
)


def fence(code, tag="python"):
    return f"```{tag}\n{code}```\n"


PASSES = {
    "bare": RIGHT,
    "header and prose": f"# Solution\nAlgorithm: Map\nIt's easy.\n{fence(RIGHT)}That's all.",
    "header without fences": f"Library version: 3.11\nIt's there.\n\n{RIGHT}\nThis doubles each one.",
    "header that parses": f"Algorithm: Mapping\n{RIGHT}",
    "header inside the fence": fence(f"Category: Lists\n{RIGHT}"),
    "header of several words inside the fence": fence(f"Library version: 3.11\n{RIGHT}"),
    "crlf": f"Here:\n{fence(RIGHT)}".replace("\n", "\r\n"),
    "shell and output blocks": fence("pip install x\n", "bash") + fence(RIGHT) + fence("[2, 4]\nok go\n", ""),
    "mislabelled": fence(RIGHT, "text"),
    "indented function": fence("    def double(xs):\n        return [2 * x for x in xs]\n"),
    "helper before": fence(HELPER) + "Then:\n" + fence(USER),
    "helper after": fence(USER) + "Where:\n" + fence(HELPER),
    "import apart": fence("import operator\n") + fence(RIGHT.replace("2 * x", "operator.mul(2, x)")),
    "draft then correction": fence(WRONG) + "No, rather:\n" + fence(RIGHT),
    "signature repeated after": fence(RIGHT) + fence("def double(xs):\n    ...\n"),
    "fragment quoted after": fence(RIGHT) + "Not:\n" + fence("return xs\n"),
    "body": INDENTED,
    "body at the margin": fence(BODY),
    "body with its first line stripped": INDENTED.lstrip(),
    "body after prose": f"Category: Lists\nHere it is.\n\n{INDENTED}",
    "body then helper": "    return list(map(twice, xs))\n\n" + HELPER,
    "body that opens with a helper": fence(
        "    def twice(x):\n        return 2 * x\n    return [*map(twice, xs)]\n"
    ),
    "nested helper": fence(
        "def double(xs):\n    def twice(x):\n        return 2 * x\n    return [*map(twice, xs)]\n"
    ),
    "name from the starter": fence(RIGHT.replace("(xs)", "(xs: List[int])")),
    "future import": fence("from __future__ import annotations\n" + RIGHT.replace("(xs)", "(xs: Nope)")),
    "input": fence(RIGHT + "xs = input().split()\nn = len(xs)\nprint(n, double(xs))\n"),
    "input in main": fence(RIGHT + "def main():\n    print(double(input()))\nmain()\n"),
    "main guard": fence(RIGHT + "if __name__ == '__main__':\n    raise SystemExit(0)\n"),
    "wrong example": fence(RIGHT + "assert double([1]) == [3]\n"),
    "example shadows a built-in": fence(HELPER + USER + "list = double([1])\n"),
    "example block": fence(RIGHT) + fence("from mine import double\nprint(double(input()))\n"),
    "table": fence("T = {}\nfor i in range(9):\n    T[i] = 2 * i\n" + RIGHT.replace("2 * x", "T[x]")),
    "lambda": fence("double = lambda xs: [2 * x for x in xs]\n"),
    "reasoning": f"<think>{fence(WRONG)}</think>{fence(RIGHT)}",
    "cut after the function": "```python\n" + RIGHT,
    "cut in a second function": f"```python\n{RIGHT}\n@cache\ndef triple(xs):\n    return [3 * x for",
    "cut in a docstring, unfenced": f'Here.\n{RIGHT}\ndef triple(xs):\n    """Triples\n\nall of',
    "body, then cut": f"{INDENTED}\n\ndef triple(xs):\n    return [3 * x for",
    "cut in the example": f"```python\n{RIGHT}print(double([1,\n",
    "session in the fence": fence(RIGHT + ">>> double([1])\n[2]\n>>> double([])\n[]\n"),
    "token in a string": fence(f"END = \"<|endoftext|>\"\nTAG = '</s>'\n{RIGHT}"),
    "token in prose and in a comment": "Leave out <pad> tokens.\n" + fence(f"# stops at <eos>\n{RIGHT}"),
    "text after the end token": f"{RIGHT}<|endoftext|>{WRONG}",
    "fence inside tags": f"[PYTHON]\n{fence(RIGHT)}[/PYTHON]",
    "tags and tests": f"[PYTHON]\n{RIGHT}[/PYTHON]\n[TESTS]\nassert double([1]) == [3]\n[/TESTS]",
    "table after": fence(f"{LOOKUP}T = {{}}\nfor i in range(9):\n    T[i] = 2 * i\nT[1] = 0\ndouble([1])\n"),
    "table filled by a call": fence(
        f"T = []\n{LOOKUP}def fill():\n    T.extend(2 * i for i in range(9))\nfill()\n"
    ),
    "table in an earlier block": fence("T = []\nfor i in range(9):\n    T.append(2 * i)\n") + fence(LOOKUP),
    "table in a later block": fence(LOOKUP) + fence("T = [2 * i for i in range(9)]\n") + fence("T = []\n"),
    "wrapped after": fence(WRONG + "inner = double\ndouble = lambda xs: [2 * x for x in inner(xs)]\n"),
    "recursion limit after": fence(
        "def down(n):\n    return n and down(n - 1)\n"
        "def double(xs):\n    return [2 * x + down(3000) for x in xs]\n"
        "import sys\nsys.setrecursionlimit(9999)\nprint(double(input()))\n"
    ),
    "arguments read first": fence(f"{ARGPARSE}{RIGHT}print(double(args.xs))\n"),
}
EXAMPLES = {
    "appends": "out = []\nout.append(double([1]))\nfirst = out[0]\n",
    "fills a dictionary": "out = {}\nfor n in (1, 2):\n    out[n] = double([n])\nlast = out[3]\n",
    "argparse": f"{ARGPARSE}double(args.xs)\n",
    "rebinds a constant": "K = [5]\nprint(double([1]))\n",
    "changes a constant": "K[0] = 5\nprint(double([1]))\n",
    "changes it in a function": "def demo():\n    K.clear()\ndemo()\n",
    "rebinds the function": "double = double([1])\n",
    "opens a file": "with open('numbers.txt') as file:\n    double(file)\n",
    "never ends": "while True:\n    double([1])\n",
    "exits": "import sys\nprint(double([1]))\nsys.exit(0)\n",
    "imports a plotter": "import no_such_plots\nno_such_plots.show(double([1]))\n",
}
for name, example in EXAMPLES.items():
    solution = "K = [2 * 1]\n" + RIGHT.replace("2 *", "K[0] *")
    PASSES[f"example that {name}"] = fence(solution + example)
    PASSES[f"example apart that {name}"] = f"{fence(solution)}Try it:\n{fence(example)}"
END_TOKENS = (
    "<|endoftext|> <|im_end|> <|eot_id|> </s> <eos> <end_of_turn> <|end|> <|return|> <|EOT|> <turn|> [EOS] "
    "<\uff5cend\u2581of\u2581sentence\uff5c> <|END_OF_TURN_TOKEN|> <seed:eos> </s><pad><pad> <|brand_new|>"
)
for token in END_TOKENS.split():
    PASSES |= {token: RIGHT.rstrip() + token, f"fence {token}": fence(RIGHT).rstrip() + token}
for tags in ("[PYTHON] [/PYTHON]", "[BEGIN] [DONE]", "<code> </code>", r"\begin{code} \end{code}"):
    opening, closing = tags.split()
    PASSES[tags] = f"Here it is:\n{opening}\n{RIGHT}{closing}\nThat's all."
    PASSES[f"glued {tags}"] = f"{opening}{RIGHT.rstrip()}{closing}"
FAILS = {
    "wrong": fence(WRONG),
    "other name": fence(RIGHT.replace("double", "twice")),
    "signature alone": fence(PROBLEM.starter),
    "cut inside the fence": "Algorithm: Map\n```python\ndef double(xs):\n    return [2 * x for",
    "sys.exit": fence(RIGHT + "import sys\nsys.exit(0)\n"),
    "os._exit": fence("import os\nos._exit(0)\n" + RIGHT),
    "exit when called": fence("import os\ndef double(xs):\n    os._exit(0)\n"),
    "prints a verdict": fence("print('passed')\n" + WRONG),
    "nested without end": fence("def double(xs):\n    return " + "[" * 5000 + "\n"),
    "parses but does not compile": fence(RIGHT + "    break\n"),
    "cut after a line that would do": "```python\n" + RIGHT + "    return [x for",
    "right draft, wrong at last": fence(RIGHT + "print(double([1]))\n" + WRONG),
    "right helper, wrong at last": fence(USER + HELPER + "x = 1\n" + HELPER.replace("2 *", "3 *")),
    "invented import": fence("import no_such_library\n" + RIGHT),
    "too long": fence(RIGHT) + "x" * 500_000,
}
NO_CODE = {"empty": "", "refusal": "I can't help with that.", "reasoning only": f"<think>{fence(RIGHT)}"}
CASES = {"passed": PASSES, "failed": FAILS, "no_code": NO_CODE}


def status(reply, problem=PROBLEM):
    return run_answers([(problem, reply)], workers=1)[0].status


@pytest.mark.parametrize("expected", CASES)
def test_a_reply_scores_as_its_bare_code_would(expected):
    replies = CASES[expected]
    outcomes = run_answers([(PROBLEM, reply) for reply in replies.values()], workers=2)
    assert {name: o.status for name, o in zip(replies, outcomes, strict=True) if o.status != expected} == {}


def test_no_wrapping_makes_wrong_code_pass(monkeypatch):
    monkeypatch.setattr(running, "MIN_SECONDS", 0.3)
    pairs = [(PROBLEM, reply.replace("2 *", "3 *").replace("(2, x)", "(3, x)")) for reply in PASSES.values()]
    assert {outcome.status for outcome in run_answers(pairs, workers=2)} == {"failed"}


@given(
    st.lists(st.sampled_from(["```", "```python", RIGHT, BODY, INDENTED, "\0", "\ud800", "It's", "(", "\\"]))
)
def test_extraction_never_raises(pieces):
    assert all(isinstance(s, str) for steps in extract(PROBLEM, "\n".join(pieces)) or [] for s in steps)


@pytest.mark.parametrize(
    "unit", ["a = 1\nThe end\n", " ", "\n", "a, ", fence(RIGHT), "  (\nA b\n", "'", "<pad>"]
)
def test_a_repetitive_reply_is_read_quickly(unit):
    start = time.process_time()
    extract(PROBLEM, unit * (200_000 // len(unit)))
    assert time.process_time() - start < 3


@pytest.mark.parametrize("tests", ["", "# later", "double([1])", "def check(f):\n    assert f([1]) == [2]"])
def test_a_problem_whose_tests_check_nothing_cannot_exist(tests):
    with pytest.raises(InputError, match="check nothing"):
        dataclasses.replace(PROBLEM, tests=tests)


def test_tests_behind_a_main_guard_run():
    problem = dataclasses.replace(PROBLEM, tests=f"if __name__ == '__main__':\n    {PROBLEM.tests}")
    assert [status(RIGHT, problem), status(WRONG, problem)] == ["passed", "failed"]


def test_the_id_changes_with_what_decides_an_outcome_and_nothing_else():
    for field in ("entry_point", "starter", "tests", "reference"):
        assert dataclasses.replace(PROBLEM, **{field: getattr(PROBLEM, field) + "\n"}).id != PROBLEM.id
    assert dataclasses.replace(PROBLEM, task_id="x", prompt="y", acceptable=("z",)).id == PROBLEM.id
    assert pickle.loads(pickle.dumps(PROBLEM)) == PROBLEM


def burning(seconds):
    return f"import time\nwhile time.process_time() < {seconds}: pass\n{RIGHT}"


def test_the_time_limit_grows_with_the_reference_solutions_time(monkeypatch):
    monkeypatch.setattr(running, "MIN_SECONDS", 0.1)
    slow = dataclasses.replace(PROBLEM, reference=burning(0.1))
    assert status(burning(0.25)) == "timed_out"
    assert status(burning(0.25), slow) == "passed"
    assert status(burning(0.8), slow) == "timed_out"


def test_a_busy_machine_does_not_turn_passes_into_time_outs(monkeypatch):
    monkeypatch.setattr(running, "MIN_SECONDS", 0.4)
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        # Sharing one core, each of these takes about three times its limit by the clock.
        outcomes = run_answers([(PROBLEM, burning(0.2))] * 6, workers=6)
    finally:
        os.sched_setaffinity(0, cores)
    assert {outcome.status for outcome in outcomes} == {"passed"}


def test_importing_the_package_loads_no_heavy_library():
    check = (
        "import sys, caltrop_core.benchmarks; assert not {'numpy', 'pyarrow', 'datasets'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True)
