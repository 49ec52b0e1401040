import pytest

from caltrop_core.errors import InputError
from caltrop_core.readers import Answer, Columns, read_answers


def turn(role, content, **more):
    return {"role": role, "content": content, **more}


def batch(custom_id, *choices, status=200):
    listed = [{"message": turn("assistant", text), "finish_reason": reason} for text, reason in choices]
    response = {"status_code": status, "body": {"model": "m", "choices": listed}}
    return {"custom_id": custom_id, "response": response, "error": None}


@pytest.mark.parametrize(
    ("row", "answer"),
    [
        ("  a", Answer("  a")),
        ({"taskId": 2, "completion": "    return 1\n"}, Answer("    return 1\n", task_id="2")),
        ({"task_id": 2.0, "solution": None}, Answer("", task_id="2")),
        ({"instruction": "q", "input": "i", "output": "a", "generator": "m"}, Answer("a", "q\n\ni", "m")),
        ({"response": "a", "truncated": "TRUE"}, Answer("a", truncated=True)),
        ({"response": "a", "truncated": "false"}, Answer("a")),
        ({"response": "a", "finish_reason": "length"}, Answer("a", truncated=True)),
        ({"messages": [turn("user", "q"), turn("assistant", " a")]}, Answer(" a", "q")),
        ({"prompt": [turn("user", "q")], "completion": [turn("assistant", "a")]}, Answer("a", "q")),
        ({"model": "m", "choices": [{"text": "a"}]}, Answer("a", model="m")),
        (
            {"request": {"messages": [turn("user", "q")]}, "response": {"choices": [{"text": "a"}]}},
            Answer("a", "q"),
        ),
    ],
)
def test_each_layout_gives_its_answer(write, row, answer):
    assert read_answers(write("a.jsonl", [row])).rows == [answer]


def test_empty_and_repeated_answers_stay_in_the_denominator(write):
    found = read_answers(write("a.csv", 'response\n  a\n""\n\n  a\n'))
    assert [answer.response for answer in found.rows] == ["  a", "", "  a"]
    assert found.skipped == {"empty row": 1}


def test_batch_output_gives_each_choice_and_counts_failures(write):
    expired = {"custom_id": "d", "response": None, "error": {"code": "batch_expired"}}
    given = [batch("a", ("x", "stop"), ("y", "length")), batch("b", (None, "stop")), batch("c", status=500)]
    found = read_answers(write("a.jsonl", [*given, expired]), needs=["task_id"])
    assert found.rows == [
        Answer("x", None, "m", "a"),
        Answer("y", None, "m", "a", True),
        Answer("", None, "m", "b"),
    ]
    assert found.skipped == {"failed request": 2}


def test_a_reply_is_paired_with_the_question_that_it_answers(write):
    first, second, call = turn("user", "q1"), turn("user", "q2"), turn("assistant", None, tool_calls=[{}])
    given = [
        {"messages": [turn("assistant", "Hello"), first, turn("assistant", "a1"), second]},
        {"messages": [first, turn("assistant", "a1"), second], "response": "a2"},
        {"messages": [first, call, turn("tool", "7"), turn("assistant", "a3")]},
        {"messages": [first, call]},
        {"messages": [first, second, turn("assistant", "a2")]},
    ]
    found = read_answers(write("a.jsonl", given))
    assert found.rows == [Answer("a1", "q1"), Answer("a2", "q2"), Answer("a3", "q1")]
    assert found.skipped == {"later turn": 2, "earlier turn": 1, "tool call": 1, "no reply": 1}


def test_a_column_named_for_one_field_is_not_guessed_for_another(write):
    path = write("a.csv", "text,id\na,007\n")
    found = read_answers(path, columns=Columns(response="text", task_id="id"))
    assert found.rows == [Answer("a", task_id="007")]


def test_a_scrape_counts_pairs_without_a_prompt(write):
    found = read_answers(write("a.csv", "prompt,response\nq,a\n,b\n"), needs=["prompt"])
    assert (found.rows, found.skipped) == ([Answer("a", "q")], {"empty prompt": 1})


@pytest.mark.parametrize(
    ("content", "needs", "message"),
    [
        ("model,response\nm,a", ["prompt"], "no prompt column"),
        ("task_id,response\n,a", ["task_id"], "the task_id is empty"),
        ("task_id,prompt\n1,q", [], "no response column"),
        ("output,answer\na,b", [], "both 'output' and 'answer'"),
        ("response,truncated\na,maybe", [], "`truncated` is 'maybe'"),
    ],
)
def test_an_unusable_answer_is_refused_at_its_line(write, content, needs, message):
    with pytest.raises(InputError, match=f"a.csv, line 2: {message}"):
        read_answers(write("a.csv", content), needs=needs)
