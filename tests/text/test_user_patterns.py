import pytest

from caltrop_core.errors import InputError
from caltrop_core.text import patterns


@pytest.mark.parametrize("use", [patterns.search, patterns.remove])
def test_a_runaway_pattern_is_stopped_and_named(use, monkeypatch):
    monkeypatch.setattr(patterns, "TIME_LIMIT_SECONDS", 0.05)
    with pytest.raises(InputError, match=r"\(a\|aa\).*Simplify"):
        use("(a|aa)+$", "a" * 80 + "b")


@pytest.mark.parametrize(
    "pattern", ["(", "a" * 10_001, "(?:a{1000}){1000}", "(" * 2000 + ")" * 2000], ids=len
)
def test_a_broken_or_huge_pattern_is_bad_input(pattern):
    with pytest.raises(InputError):
        patterns.compile_pattern(pattern)


def test_patterns_ignore_case_and_anchor_at_lines():
    assert patterns.remove(r"^note:.*\n", "a\nNOTE: b\nc") == "a\nc"
