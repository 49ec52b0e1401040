import pytest
from hypothesis import given
from hypothesis import strategies as st

from caltrop_core.text.markdown import code_blocks, prose, segments
from caltrop_core.text.preamble import preamble, strip_prose

PIECES = ["```", "````", "~~~", "python", "\n", "\r\n", " ", "    ", "x = 1", "words", "`", "- "]
texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@pytest.mark.parametrize(
    ("text", "blocks"),
    [
        ("a\n```python\nx = 1\n```\nb\n```\ny\n```", ["x = 1", "y"]),
        ("a\r\n```python\r\nx = 1\r\ny = 2\r\n```\r\n", ["x = 1\ny = 2"]),
        ("~~~py\n```\n~~~", ["```"]),
        ("````\n```\nx\n```\n````", ["```\nx\n```"]),
        ("```python\nx = (", ["x = ("]),
        ("1. Do:\n   ```py\n   if a:\n       b\n   ```\n2. Done", ["if a:\n    b"]),
        ("Here: ```python\nx = 1```\nDone", ["x = 1"]),
        ("```\n    return 1\n```", ["    return 1"]),
        ('```\n"""\n    ```\n    f()\n    ```\n"""\n```', ['"""\n    ```\n    f()\n    ```\n"""']),
        ("Use ```x``` or `y`.\n```z```", []),
    ],
)
def test_code_comes_out_as_it_would_run(text, blocks):
    assert code_blocks(text) == blocks


def test_a_block_knows_its_language_and_whether_it_ended():
    found = [
        (s.language, s.closed) for s in segments("```Python title=a\nx\n```\n~~~c++\ny") if s.kind == "code"
    ]
    assert found == [("python", True), ("c++", False)]


def test_prose_leaves_out_code_and_fences():
    assert prose("a\n```py\nx\n```\nb").split() == ["a", "b"]


@given(texts)
def test_segments_join_back_into_the_text(text):
    assert "".join(segment.raw for segment in segments(text)) == text


@given(texts)
def test_stripping_without_a_match_changes_nothing(text):
    assert strip_prose(text, ["absent"]) == text


@pytest.mark.parametrize("pattern", [r"(?s).+", r"\s", "x", r"\n"])
def test_no_pattern_can_damage_code(pattern):
    text = "x: ```py\nx = 1\n\ny = x\n```\nx and\n1. x\n   ```\n   if x:\n       y\n   ```\nx"
    assert code_blocks(strip_prose(text, [pattern])) == code_blocks(text)
    assert strip_prose("x says\ndef f(x):\n    return x", [pattern]).endswith("def f(x):\n    return x")


def test_the_preamble_ends_at_code_fenced_or_bare():
    assert preamble("## **Hi** there\n```\nx\n```\nmore", chars=240) == "Hi there"
    assert preamble("Hi\nimport os\nmore", chars=240) == "Hi"
