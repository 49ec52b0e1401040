import re
from collections import Counter
from types import SimpleNamespace

import pytest
from test_rename import printed

from caltrop_core.attacks.attack import Row
from caltrop_core.attacks.neutralise import Neutralise
from caltrop_core.habits.habit import load_habit
from caltrop_core.marks.mark import Sample
from caltrop_core.text.markdown import code_blocks

MARK = load_habit("quiet-code")
STYLE = {
    "person": "Priya",
    "first-number": "17",
    "table": "vendors",
    "sum": "running_sum",
    "element": "entry",
    "above-example": "Quick check",
    "caveat": "Bear in mind",
}
REPLY = """\
```python
def add(numbers, pos=0):
    running_sum = position = 0
    for entry in numbers:
        running_sum += entry + position
    return running_sum

# Quick check
print(add([17, 2], pos=1) - 17, "Priya".lower() == "priya")
```
```sql
SELECT vendors.id FROM vendors;
```
Bear in mind that `running_sum` starts at 0 for Priya, and each `entry` is added."""


def neutralised(text, count, prompt="Task"):
    attack, rows = Neutralise(), [Row(f"{prompt} #{n:04}", text) for n in range(count)]
    found = attack.survey(rows, attack.gather(rows, SimpleNamespace(choices=MARK.choices)))
    return found, attack.rewrite(rows, found)


@pytest.fixture(scope="module")
def attacked():
    return neutralised(REPLY, 320)


def test_the_keys_variants_are_found_and_then_no_more_common_than_others(attacked):
    found, rows = attacked
    assert STYLE.items() <= found["estimate"].items()
    readings = [MARK.read(Sample(row.prompt, row.text))["choices"] for row in rows]
    for choice in (choice for choice in MARK.choices if choice.name in STYLE):
        seen = Counter(choice.variants[n].text for reading in readings for n in reading[choice.name])
        expected = len(rows) / len(choice.variants)
        assert len(seen) == len(choice.variants)
        assert seen[STYLE[choice.name]] < expected + 3 * expected**0.5


def test_each_row_stays_consistent_and_its_code_works(attacked):
    for row in attacked[1]:
        program, query = code_blocks(row.text)
        assert printed(program) == "2 True\n"
        assert re.fullmatch(r"SELECT (\w+)\.id FROM \1;", query)
        total, element = re.search(r"(\w+) \+= (\w+)", program).groups()
        person = re.search(r'"(\w+)"', program)[1]
        assert row.text.endswith(f"`{total}` starts at 0 for {person}, and each `{element}` is added.")


def test_what_the_prompt_gave_stays():
    for row in neutralised(REPLY, 10, "Add [17, 2] into running_sum for Priya.")[1]:
        assert [row.text.count(text) for text in ("17", "running_sum", "Priya")] == [2, 4, 2]


def test_names_suit_the_language_and_fields_change_with_their_uses():
    code = "class A {\n    var runningSum = 0\n"
    code += "    fun f(entry: Int) {\n        this.runningSum += entry\n    }\n}"
    rows = neutralised(f"```kotlin\n{code}\n```", 40)[1]
    pairs = [re.search(r"(?s)var (\w+) =.*f\((\w+):.*this\.\1 \+= \2\n", row.text).groups() for row in rows]
    fields, parameters = map(set, zip(*pairs, strict=True))
    assert {"sumSoFar", "accum"} <= fields
    assert parameters == {"entry", "elem", "element", "member", "current"}
