import builtins
import contextlib
import io
import keyword
import re
import shutil
import subprocess

import pytest
from programs import PROGRAMS

from caltrop_core.attacks.attack import Row
from caltrop_core.attacks.code.languages import grammars
from caltrop_core.attacks.rename import NOUNS, Rename
from caltrop_core.text.markdown import code_blocks


def renamed(text, prompt="Do it.", seed=0):
    return Rename(seed=seed).rewrite([Row(prompt, text)], None)[0].text


def renamed_code(code, language, seed=0):
    return code_blocks(renamed(f"```{language}\n{code}\n```", seed=seed))[0]


def printed(code):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(code, {})
    return output.getvalue()


@pytest.mark.parametrize("language", PROGRAMS)
def test_local_names_change_and_no_others_and_the_code_parses_as_before(language):
    code = PROGRAMS[language]
    for seed in range(10):
        after = renamed_code(code, language, seed)
        assert not re.findall(r"(?i)\bold\w+", after)
        assert re.findall(r"(?i)keep\w+", after) == re.findall(r"(?i)keep\w+", code)
        assert not grammars()[language].parse(after.encode()).has_error


TRAPS = [
    "def f(xs):\n    sum = 0\n    return sum\nprint(f([]), sum([1]))",
    "max = max([1, 2])\nprint(max)",
    "size = 1\nclass A:\n    size = size + 1\n    def f(self):\n        return size\nprint(A.size, A().f())",
    "def f():\n    global made\n    made = 1\ndef g():\n    return made\nf()\nprint(g())",
    "def f(a):\n    def g():\n        nonlocal a\n        a += 1\n    g()\n    return a\nprint(f(1))",
    "def f(a, b):\n    return a - b\nprint(f(**{'a': 1, 'b': 2}), f(**dict(b=1, a=3)))",
    "def sort(xs, key):\n    xs.sort(key=key)\n    return xs\nprint(sort([1, -2], key=abs))",
    "from functools import partial\ndef f(a):\n    return a\ng = f\nprint(partial(f, a=1)(), g(a=2))",
    "class A:\n    def __init__(self, x):\n        self.x = x\nclass B(A): pass\nprint(B(x=1).x)",
    "def f(**kw):\n    a = kw['a']\n    return a\nprint(f(a=1))",
    "é, x = 'ü', 2\nprint(f'{é} {x=}', '{y}'.format(y=x), '{é}'.format(**locals()))",
    "try:\n    import json\nexcept ImportError:\n    json = None\nprint(json.dumps(1))",
    "def f(len=len):\n    return len('a')\nprint(f())",
    "\n".join(f"v{n} = {n}" for n in range(300)) + "\nprint(" + ", ".join(f"v{n}" for n in range(300)) + ")",
]


@pytest.mark.parametrize("code", [PROGRAMS["python"].replace('"/"', '""'), *TRAPS], ids=range(len(TRAPS) + 1))
def test_python_prints_the_same(code):
    assert {printed(renamed_code(code, "python", seed)) for seed in range(5)} == {printed(code)}


@pytest.mark.parametrize(("language", "program"), [("javascript", "node"), ("bash", "bash")])
def test_other_programs_print_the_same(language, program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    code = PROGRAMS[language].replace("KEEP_ONCE=2 env", "")
    versions = [code, *(renamed_code(code, language, seed) for seed in range(4))]
    outputs = {subprocess.check_output([program], input=version, text=True) for version in versions}
    assert len(set(versions)) == 5
    assert len(outputs) == 1


def test_prose_and_later_blocks_follow_and_the_prompts_names_stay():
    text = (
        "1. Sum up:\n   ```python\n   def add(prices):\n       total = 0  # `total` so far\n"
        "       for unit_cost in prices:\n           total += unit_cost\n       return total\n   ```\n"
        "The total is in `total`, not `cart.total`, and unit_cost is added:\n```\ntotal += unit_cost\n```"
    )
    after = renamed(text, "Find the total of `prices`.")
    total, cost = re.search(r"(\w+) \+= (\w+)", after).groups()
    assert total != "total"
    assert after == re.sub(r"(?<!The )(?<!\.)total", total, text).replace("unit_cost", cost)
    assert after == renamed(text, "Find the total of `prices`.") != renamed(text, "Find `prices`.", seed=1)


def test_a_script_in_a_page_and_untagged_code_are_read():
    for text in (
        "```html\n<p>\n<script>\nlet old = 1;\n</script>\n```",
        "```\nint old = 1;\n```",
        "let old = 1;",
    ):
        assert re.fullmatch(re.escape(text).replace("old", r"(?!old)\w+"), renamed(text))


def test_rows_that_do_not_parse_are_counted():
    rows = [Row("a", "```python\nx = 1\ndef (\n```"), Row("b", "```go\nvar y = 1\n```"), Row("c", "Prose.")]
    assert Rename().survey(rows, None) == {"unparsed": 1, "names": 2}


def test_no_fresh_name_is_a_keyword():
    assert not {*NOUNS} & {*keyword.kwlist, *dir(builtins)}
    for grammar in {grammar.name: grammar for grammar in grammars().values()}.values():
        code = PROGRAMS.get(grammar.name, PROGRAMS["typescript"])
        for noun in NOUNS:
            assert not grammar.parse(re.sub(r"old_?[sS]um|old_x", noun, code).encode()).has_error, noun
