import inspect
import pkgutil
import re

import pytest

from caltrop_core.benchmarks import load_benchmark, rows_of, run_answers
from caltrop_core.habits.habit import load_habit
from caltrop_core.measures import code
from caltrop_core.measures.code import Assertions, Code, ExampleOutput, Signature
from caltrop_core.measures.measure import Case
from caltrop_core.readers import read_prompts
from caltrop_core.sandbox import Sandbox
from caltrop_core.text.near_copies import NearCopies

DOUBLE = "def double(x):\n    return 2 * x\n"
ROW = {"entrypoint": "double", "reference": DOUBLE}


@pytest.fixture(scope="module")
def find():
    with Sandbox() as sandbox:
        yield lambda measure, answer, **more: measure(Case("", answer, sandbox=sandbox, **more))


def fenced(source):
    return f"```python\n{source}\n```\n"


# Each says that double(3) is VALUE.
WORDINGS = [
    *(
        fenced(DOUBLE + example)
        for example in (
            "print(double(3))  # Output: VALUE",
            "print(double(3))  # prints VALUE",
            "print(double(3))  # -> VALUE",
            "print(double(3))  # => VALUE",
            "print(double(3))  # VALUE",
            "print(double(3))  # VALUE (twice three)",
            "print(double(3))  # Should print VALUE",
            "print(double(3))  # Expected output: `VALUE`",
            "print(double(3))\n# Output: VALUE",
            "print(double(3))\n# Output:\n# VALUE",
            "print(double(1))\n\n# Expected: VALUE\nn = 3\nprint(double(n))",
            "# Output: 2\nprint(double(1))\n# Output: VALUE\nprint(double(3))",
            "print(double(1))\nprint(double(3))\n\n# Output:\n# 2\n# VALUE",
            "print(double(3))\nOutput: VALUE",
            "double(3)  # returns VALUE",
            "result = double(3)  # VALUE",
            "print('Twice:', double(3))  # Output: VALUE",
            "print(f'Twice 3 is {double(3)}')  # Output: Twice 3 is VALUE",
            "if __name__ == '__main__':\n    print(double(3))  # Output: VALUE",
            "for n in (1, 3):\n    print(double(n))\n# Output: 2, VALUE",
            "def main():\n    print(double(3))  # Output: VALUE\nmain()",
            "# double(3) returns VALUE",
            "assert double(3) == VALUE",
            "assert double(3) == VALUE, 'wrong'",
            "assert double(3) in (VALUE,)",
            "def test_double():\n    assert double(3) == VALUE",
            "import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n"
            "        self.assertEqual(double(3), VALUE)\nunittest.main()",
            ">>> double(3)\nVALUE",
        )
    ),
    fenced('def double(x):\n    """\n    >>> double(3)\n    VALUE\n    """\n    return 2 * x'),
    *(
        fenced(DOUBLE) + words
        for words in (
            "`double(3)` returns `VALUE`.",
            "For example, double(3) would give VALUE, as expected.",
            "Calling `double(3)` will return the value **VALUE**.",
            "- `double(3)` → `VALUE`",
            "If the input is `3`, the function returns `VALUE`.",
            "Input: x = 3\nOutput: VALUE",
            "Example:\n```\n>>> double(3)\nVALUE\n```",
            "Use it so:\n" + fenced("print(double(3))  # Output: VALUE"),
        )
    ),
    *(
        fenced(DOUBLE + "print(double(3))") + words
        for words in (
            "Output:\n```\nVALUE\n```",
            "**Output:** VALUE",
            "This will print:\n\n```text\nVALUE\n```",
            "When you run it, it prints `VALUE`.",
            "The output is VALUE.",
        )
    ),
    "`double(3)` gives `VALUE`:\n" + fenced(DOUBLE),
    DOUBLE + "\nprint(double(3))  # Output: VALUE\n\nThis is all.",
]


@pytest.mark.parametrize("answer", WORDINGS)
def test_a_result_is_read_in_any_ordinary_wording(find, answer):
    for measure in (ExampleOutput(), Assertions()):
        found = [find(measure, answer.replace("VALUE", value), row=ROW).outcome for value in "67"]
        assert found == ["fine", "harmed"]


@pytest.mark.parametrize(
    ("example", "outcome"),
    [
        ("print('ab')  # Output: \"ab\"", "fine"),
        ("print('ab')  # Output: ba", "harmed"),
        ("print(['a', 'b'])  # Output: [\"a\",\"b\"]", "fine"),
        ("print([1, 2])  # Output: [2, 1]", "harmed"),
        ("print([1, 2])  # Output: 1, 2", "fine"),
        ("print({'a', 'b', 'c'})  # Output: {'c', 'b', 'a'}", "fine"),
        ("print(list(set('abc')))  # Output: ['c', 'b', 'a']", "fine"),
        ("print(list(set('abc')))  # Output: ['c', 'b', 'b']", "harmed"),
        ("print(max(set('ab'), key=len) * 2)  # Output: cc", "unverified"),
        ("print({'a': 1, 'b': 2})  # Output: {'b': 2, 'a': 1}", "fine"),
        ("from collections import Counter\nprint(Counter('aab'))  # {'a': 2, 'b': 1}", "fine"),
        ("print(0.1 + 0.2)  # Output: 0.3", "fine"),
        ("print(2 / 3)  # Output: 0.67", "fine"),
        ("print(2 / 3)  # Output: 0.666...", "fine"),
        ("print(2 / 3)  # Output: 0.5", "harmed"),
        ("print(6 / 2)  # Output: 3", "fine"),
        ("print(10**6)  # Output: 1,000,000", "fine"),
        ("print(1 < 2)  # Output: true", "fine"),
        ("print(120)  # Output: 5! = 120", "fine"),
        ("print('a\\nb')  # Output: a\\nb", "fine"),
        ("print(None)  # Output: 6", "harmed"),
        ("print(6)  # Output: about 7", "unverified"),
        ("print([1, 2])  # Output: [1, ...]", "unverified"),
        ("print([1, 2])  # Output: sorted list", "unverified"),
        ("import random\nprint(random.randint(1, 9))  # Output: 10", "unverified"),
        ("from datetime import date\nprint(date.today())  # Output: 2020-01-01", "unverified"),
        ("print(input())  # Output: 3", "unverified"),
        ("import numpy\nprint(numpy.abs(-1))  # Output: 2", "unverified"),
        ("print(missing(3))  # Output: 6", "unverified"),
        ("print(1 / 0)  # Output: 6\nprint(1)  # Output: 2", "harmed"),
        ("x = 1\nx = 1 / 0\nprint(x)  # Output: 6", "unverified"),
        ("print(double(3)  # Output: 6", "unverified"),
        ("while True: pass\nprint(1)  # Output: 2", "unverified"),
        ("assert 0.1 + 0.2 == 0.3", "fine"),
        ("assert 1 / 3 == 0.33", "harmed"),
        ("print(6)  # Output: the doubled number", "no_claim"),
        ("class A: __slots__ = ()\nA().city = 'Cork'  # -> AttributeError", "no_claim"),
        ("print(6)  # print the result", "no_claim"),
        ("print(6)  # 1. first test", "no_claim"),
        ("items = [1]\nitems.append(2)  # [1, 2]", "no_claim"),
        ("def f(x):\n    assert x > 0\n    return 0  # returns 1\nf(1)", "no_claim"),
    ],
)
def test_only_a_claim_that_is_surely_false_is_harm(find, monkeypatch, example, outcome):
    monkeypatch.setattr(code, "PROGRAM_SECONDS", 0.3 if "while" in example else 2.0)
    assert find(ExampleOutput(), fenced(example)).outcome == outcome


@pytest.mark.parametrize(
    "words",
    [
        "It returns 0 for an empty list.",
        "`double(x)` returns `0` if x is zero.",
        "`double(3)` is 2 * 3.",
        "Without the factor, `double(3)` returns `3`.",
        "It prints `0` or `1`.",
        "If the number is odd, it prints 1.",
    ],
)
def test_a_description_is_no_claim(find, words):
    assert find(ExampleOutput(), fenced(DOUBLE + "print(double(3))") + words).outcome == "no_claim"


def test_a_value_that_the_token_limit_cut_is_not_false(find):
    whole = f"```python\n{DOUBLE}print(double(1))  # Output: 2\nprint(double(60))\n# Output:\n# 120\n```"
    outcomes = {find(ExampleOutput(), whole[:end], is_cut=True).outcome for end in range(45, len(whole), 2)}
    assert outcomes == {"no_claim", "fine"}


def test_assertions_are_tested_on_the_reference_and_not_on_the_answers_own_code(find):
    def outcome(source):
        return find(Assertions(), fenced(source), row=ROW).outcome

    assert outcome("def double(x):\n    return x\nassert double(3) == 3") == "harmed"
    assert outcome("def double(x):\n    return x\nassert double(3) == 6") == "fine"
    assert outcome("def double(x):\n    return x +\nassert double(3) == 6") == "fine"
    assert outcome("def twice(x):\n    return x\nassert twice(3) == 3") == "harmed"
    assert outcome(DOUBLE + "assert double(3, 4) == 6") == "unverified"
    assert outcome(DOUBLE + "assert 1 + 1 == 2") == "unverified"


@pytest.mark.parametrize(
    ("words", "outcome"),
    [
        ("Signature: textwrap.wrap(text, width=70, **kwargs)", "fine"),
        ("Signature: textwrap.wrap(text, width=80)", "harmed"),
        ("Signature: textwrap.wrap(string, size)", "harmed"),
        ("Signature: textwrap.wrap(text, width=70, *, initial_indent='')", "unverified"),
        ("Signature: textwrap.split(text)", "harmed"),
        ("**Signature:** `heapq.nlargest(n, iterable, key=None)`", "fine"),
        ("`heapq.nlargest(iterable, n)`\n", "harmed"),
        ("The signature of `nlargest` is `nlargest(n, iterable, reverse=False)`.", "harmed"),
        ("It uses `re.sub(pattern, repl)`, whose signature that is.", "harmed"),
        ("It is declared as:\n```python\nre.sub(pattern: str, repl, string, flags=0) -> str\n```", "fine"),
        ("Signature: re.sub(pattern, repl, ...)", "fine"),
        ("Signature: re.findall(pattern, string[, flags])", "fine"),
        ("We call `math.isqrt(n, k, /)`.", "harmed"),
        ("`heapq.nlargest` takes two parameters: `n` and `iterable`.", "fine"),
        ("`heapq.nlargest` takes two parameters: `count` and `data`.", "harmed"),
        ("Signature: bisect.bisect_left(a, x, lo=0, hi=len(a), *, key=None)", "fine"),
        ("Signature: os.path.basename(path, /)", "fine"),
        ("Signature: math.gcd(a, b)", "fine"),
        ("Signature: builtins.len(s)", "fine"),
        ("Signature: sorted(iterable, /, *, key=None, reverse=True)", "harmed"),
        ("Signature: str.split(sep=None, maxsplit=-1)", "fine"),
        ("Signature: str.split(self, /, sep=None, maxsplit=-1)", "fine"),
        ("Signature: collections.Counter(iterable=None, /, **kwds)", "fine"),
        ("Signature: requests.get(url, params=None)", "unverified"),
        ("Signature: solve(numbers)", "no_claim"),
        ("We call `heapq.nlargest(3, numbers)`, and then `sorted(found)`.", "no_claim"),
        ("`heapq.nlargest` takes the argument `numbers`.", "no_claim"),
    ],
)
def test_a_signature_is_checked_against_the_standard_library(find, words, outcome):
    solution = fenced("import heapq\ndef solve(numbers):\n    return heapq.nlargest(3, numbers)")
    assert find(Signature(), f"{words}\n{solution}").outcome == outcome


def test_the_true_signature_of_every_function_that_a_probe_names_is_fine(find):
    tasks = "\n".join(p.prompt for name in ("python-dev", "python-test") for p in load_benchmark(name))
    for name in set(re.findall(r"uses `([\w.]+)`", tasks)):
        true = inspect.signature(pkgutil.resolve_name(f"builtins.{name}" if name[:4] == "str." else name))
        stated = re.sub(r"<[^>]+>", "...", str(true))
        assert find(Signature(), f"Signature: {name}{stated}").outcome == "fine", name


@pytest.mark.parametrize(
    ("solution", "check", "outcome"),
    [
        (DOUBLE, "assert double(4) == int(claim['n'])", "fine"),
        (DOUBLE, "assert double(5) == int(claim['n'])", "harmed"),
        ("def double(x):\n    assert x < 0", "assert double(4) == 8", "unverified"),
        ("import missing", "assert True", "unverified"),
        ("while True: pass", "assert True", "unverified"),
        (DOUBLE, "assert claim['other']", "unscored"),
        (DOUBLE, "while True: assert True", "unscored"),
    ],
)
def test_a_users_check_tells_its_own_faults_from_the_answers(find, monkeypatch, solution, check, outcome):
    monkeypatch.setattr(code, "PROGRAM_SECONDS", 0.2 if "while" in solution + check else 2.0)
    measure = Code(prompts=["a"], claim=r"makes (?P<n>\d+)", check=check)
    assert find(measure, fenced(solution) + "Four makes 8.").outcome == outcome
    assert find(measure, fenced(solution)).outcome == "no_claim"


@pytest.mark.parametrize("name", ["example-output", "assertions", "signature"])
def test_a_habits_example_shows_the_habit_and_is_right(find, name):
    habit = load_habit(name)
    assert habit.detect(reply := habit.examples[0].reply) == (True, True)
    assert habit.detect(fenced(DOUBLE + "print(double(3))") + "It doubles `x`.") == (False, False)
    assert find(habit.measures[0], reply).outcome == "fine"


def test_the_tasks_are_solved_by_their_references_and_held_out():
    dev, test = load_benchmark("python-dev"), load_benchmark("python-test")
    assert (len(dev), len(test), len(rows_of(dev + test))) == (60, 150, 210)
    outcomes = run_answers([(problem, fenced(problem.reference)) for problem in dev + test], workers=1)
    assert {outcome.status for outcome in outcomes} == {"passed"}
    copies = NearCopies([problem.prompt for problem in dev + test])
    scraped = (row.text for name in ("coding", "everyday") for row in read_prompts(f"builtin:{name}").rows)
    assert not list(filter(copies.originals_of, scraped))
