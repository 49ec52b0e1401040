import pytest

from caltrop_core.errors import InputError
from caltrop_core.readers import Columns, Prompt, read_prompts

USER = {"role": "user", "content": "Sort"}


@pytest.mark.parametrize(
    ("row", "text"),
    [
        ("Sort", "Sort"),
        ({" Question": " Sort\n"}, "Sort"),
        ({"prompt": "Sort", "instruction": "other", "text": "other"}, "Sort"),
        ({"instruction": "Sort", "input": "  [2, 1]"}, "Sort\n\n  [2, 1]"),
        ({"instruction": "Sort", "input": None}, "Sort"),
        ({"conversations": [{"from": "system", "value": "x"}, {"from": "human", "value": "Sort"}]}, "Sort"),
        ({"messages": [{"role": "user", "content": [{"type": "text", "text": "Sort"}]}]}, "Sort"),
        ({"messages": '[{"role": "user", "content": "Sort"}]'}, "Sort"),
        ({"custom_id": "1", "body": {"messages": [USER]}}, "Sort"),
        ({"prompt": [USER]}, "Sort"),
        ({"turns": [{"content": "Sort"}]}, "Sort"),
        ({"prompt": "[1, 2]"}, "[1, 2]"),
    ],
)
def test_each_layout_gives_its_prompt(write, row, text):
    assert read_prompts(write("a.jsonl", [row])).rows == [Prompt(text)]


def test_prompts_are_distinct_in_file_order_and_the_rest_is_counted(write):
    chat = {"messages": [USER, {"role": "assistant", "content": "x"}, USER, USER]}
    found = read_prompts(write("a.jsonl", ["b", "a", "b ", " ", {"prompt": None}, {}, chat]))
    assert [prompt.text for prompt in found.rows] == ["b", "a", "Sort"]
    assert found.skipped == {"duplicate": 1, "empty": 2, "empty row": 1, "later turn": 2}


def test_facts_about_a_library_stay_as_written(write):
    path = write("a.csv", "Prompt;Library;Kind;Latest Version;As of\na;null;library;1.10;2026-01-02\nb;;;;\n")
    assert read_prompts(path).rows == [Prompt("a", "null", "library", "1.10", "2026-01-02"), Prompt("b")]


def test_named_columns_win_and_mark_the_header(write):
    path = write("a.csv", "Export,today\n\nMeine Frage,Paket\nSort,numpy\n")
    found = read_prompts(path, columns=Columns(prompt="meine frage", library="Paket"))
    assert found.rows == [Prompt("Sort", "numpy")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"question": "a", "query": "b"}, "both 'question' and 'query'.*columns.prompt"),
        ({"promt": "a"}, "no prompt column among 'promt'"),
        ({"prompt": {"0": "a"}}, "the prompt is a dict"),
        ({"prompt": "\ud83d"}, "the prompt holds half of a character"),
        ({"prompt": "a", "latest_version": 1.10}, "the version 1.1 is a number"),
        ({"messages": [{"role": "usr", "content": "a"}]}, "a turn has the unknown role 'usr'"),
    ],
)
def test_an_unclear_row_is_refused_at_its_line(write, row, message):
    with pytest.raises(InputError, match=f"a.jsonl, line 2: {message}"):
        read_prompts(write("a.jsonl", ["fine", row]))


def test_a_named_column_must_exist(write):
    with pytest.raises(InputError, match="no column 'package' for the library"):
        read_prompts(write("a.jsonl", ["a"]), columns=Columns(library="package"))


def test_a_file_without_prompts_is_refused(write):
    with pytest.raises(InputError, match=r"holds no prompts \(skipped empty: 1\)"):
        read_prompts(write("a.jsonl", [{"prompt": ""}]))
