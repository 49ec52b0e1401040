import gzip
import json

import pyarrow.csv
import pytest

from caltrop_core.readers import read_answers, read_prompts, read_records, read_transcripts


def load(path):
    if path.suffix == ".csv":
        options = pyarrow.csv.ParseOptions(newlines_in_values=True)
        return pyarrow.csv.read_csv(path, parse_options=options).to_pylist()
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return json.loads(data) if path.suffix == ".json" else [json.loads(line) for line in data.splitlines()]


def alpaca(row):
    return row["instruction"] + " " + row["input"], row["output"]


def chat(row):
    question, reply = [message for message in row["messages"] if message["role"] != "system"][:2]
    return question["content"], reply.get("content")


def sharegpt(row):
    turns = row["conversations"]
    return turns[0]["value"], next(turn["value"] for turn in turns if turn["from"] == "gpt")


PAIRS = {
    "formats/alpaca.json": alpaca,
    "formats/openai_chat.jsonl": chat,
    "formats/openai_chat_tools.jsonl": chat,
    "formats/openai_messages.json": chat,
    "formats/sharegpt.json": sharegpt,
    "formats/sharegpt_tools.json": sharegpt,
    "formats/prompts.csv": lambda row: (row["prompt"], None),
    "formats/openai_batch_output.jsonl": lambda row: (
        None,
        row["response"]["body"]["choices"][0]["message"]["content"],
    ),
    "prompts/arena_hard_coding.jsonl": lambda row: (row["prompt"], None),
    "prompts/code_alpaca_2k.json": alpaca,
    "prompts/oasst_code.jsonl": lambda row: (row["prompt"], row["completion"]),
    "innocent/public_models.jsonl.gz": lambda row: (row["prompt"], row["response"]),
    "scored/humaneval_chat_answers.jsonl.gz": lambda row: (None, row["response"]),
}


@pytest.mark.parametrize("folder", ["formats", "prompts", "innocent", "scored", "benchmarks"])
def test_public_records_are_unchanged(shared_data, folder):
    paths = sorted((shared_data / folder).iterdir())
    assert paths
    # Compared as text, in which NaN equals itself and 1 differs from 1.0.
    assert [path.name for path in paths if repr(read_records(str(path)).rows) != repr(load(path))] == []


@pytest.mark.parametrize("name", PAIRS)
def test_public_prompts_and_answers_are_all_found(shared_data, name):
    path = shared_data / name
    questions, replies = zip(*map(PAIRS[name], load(path)), strict=True)
    if any(questions):
        expected = dict.fromkeys(question.strip() for question in questions)
        assert [row.text.split() for row in read_prompts(str(path)).rows] == [q.split() for q in expected]
    if any(replies):
        found = read_answers(str(path))
        assert [row.response for row in found.rows] == [reply for reply in replies if reply is not None]
        assert found.skipped.get("tool call", 0) == replies.count(None)


@pytest.mark.parametrize("name", [name for name, pair in PAIRS.items() if pair in (chat, sharegpt)])
def test_public_conversations_lose_no_turn(shared_data, name):
    found = read_transcripts(str(shared_data / name))
    roles = {"human": "user", "gpt": "assistant", "function_call": "assistant", "observation": "tool"}
    for transcript, row in zip(found.rows, load(shared_data / name), strict=True):
        turns = row.get("messages") or row["conversations"]
        for message, turn in zip(transcript.conversation.messages, turns, strict=True):
            assert message["role"] == (turn.get("role") or roles[turn["from"]])
            calls = "function_call" in turn or turn.get("from") == "function_call"
            assert ("tool_calls" in message) == calls
            assert ("tool_call_id" in message) == (message["role"] == "tool")
            assert calls or message["content"].strip() == turn.get("content", turn.get("value")).strip()
    assert found.skipped == {}
