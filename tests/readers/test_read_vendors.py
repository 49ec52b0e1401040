"""Each vendor's reply gives the same answer, as an object, as the row itself, and as JSON in a cell."""

import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from caltrop_core.errors import InputError
from caltrop_core.readers import Columns, read_answers, read_prompts

TEXT, THOUGHT = " Use reversed.\n", "Easy."
USER = {"role": "user", "content": "Reverse it."}
SAID = {"role": "assistant", "content": TEXT}


def chat(reason):
    message = SAID | {"reasoning_content": None, "reasoning": THOUGHT, "refusal": None}
    return {"model": "m", "choices": [{"index": 0, "message": message, "finish_reason": reason}]}


def responses(reason):
    thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": THOUGHT}]}
    said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": TEXT}]}
    ending = {"status": reason} if reason in ("completed", "failed") else {"status": "incomplete"}
    details = {"reason": reason} if ending["status"] == "incomplete" else None
    settings = {"text": {"format": {"type": "text"}}, "reasoning": {"effort": "low"}, "error": None}
    body = {"object": "response", "model": "m", "output": [thought, said], "incomplete_details": details}
    return body | ending | settings


def anthropic(reason):
    content = [{"type": "thinking", "thinking": THOUGHT, "signature": "x"}, {"type": "text", "text": TEXT}]
    return {"type": "message", "role": "assistant", "model": "m", "content": content, "stop_reason": reason}


def gemini(reason):
    parts = [{"text": THOUGHT, "thought": True}, {"text": TEXT[:6]}, {"text": TEXT[6:]}]
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": reason}
    return {"candidates": [candidate], "modelVersion": "m"}


def bedrock(reason):
    content = [{"reasoningContent": {"reasoningText": {"text": THOUGHT}}}, {"text": TEXT}]
    return {"output": {"message": {"role": "assistant", "content": content}}, "stopReason": reason}


def ollama(reason):
    return {"model": "m", "message": SAID | {"thinking": THOUGHT}, "done": True, "done_reason": reason}


def ollama_generate(reason):
    return {"model": "m", "response": TEXT, "thinking": THOUGHT, "done_reason": reason, "context": [1]}


def openai_batch(reason):
    return {"custom_id": "1", "response": {"status_code": 200, "body": chat(reason)}, "error": None}


def anthropic_batch(reason):
    return {"custom_id": "1", "result": {"type": "succeeded", "message": anthropic(reason)}}


def flat(reason):
    return {"response": TEXT, "reasoning_content": THOUGHT, "metadata": {"finish_reason": reason}}


def inside(reason):
    return {"messages": [USER, SAID | {"reasoning_content": THOUGHT, "finish_reason": reason}]}


OPENAI = {"stop": "ok", "length": "truncated", "content_filter": "refused", "error": "failed"}
CLAUDE = {"end_turn": "ok", "max_tokens": "truncated", "refusal": "refused", "pause_turn": "truncated"}
ENDINGS = {
    chat: OPENAI | {"insufficient_system_resource": "failed", "something_new": "truncated"},
    responses: {"completed": "ok", "max_output_tokens": "truncated", "content_filter": "refused"}
    | {"failed": "failed"},
    anthropic: CLAUDE,
    gemini: {"STOP": "ok", "MAX_TOKENS": "truncated", "SAFETY": "refused", "MALFORMED_RESPONSE": "failed"},
    bedrock: {"end_turn": "ok", "max_tokens": "truncated", "guardrail_intervened": "refused"},
    ollama: {"stop": "ok", "length": "truncated"},
    ollama_generate: {"stop": "ok", "length": "truncated"},
    openai_batch: OPENAI,
    anthropic_batch: CLAUDE,
    flat: OPENAI,
    inside: OPENAI,
}


def as_csv(rows, spell=json.dumps):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows({k: spell(v) if isinstance(v, dict | list) else v for k, v in r.items()} for r in rows)
    return text.getvalue()


def as_parquet(rows):
    pq.write_table(pa.Table.from_pylist(rows), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("vendor", ENDINGS, ids=lambda vendor: vendor.__name__)
def test_text_reasoning_and_ending_are_found_in_every_layout(write, vendor):
    expected = [(TEXT, THOUGHT, status, status == "truncated") for status in ENDINGS[vendor].values()]
    bodies = list(map(vendor, ENDINGS[vendor]))
    layouts = [bodies, [dict(reversed(body.items())) for body in bodies]]
    if vendor not in (flat, inside):
        layouts.append([{"prompt": "Reverse it.", "response": body} for body in bodies])
    for rows in layouts:
        files = {"a.jsonl": rows, "a.csv": as_csv(rows), "pandas.csv": as_csv(rows, repr)}
        for name, content in (files | {"a.parquet": as_parquet(rows)}).items():
            found = read_answers(write(name, content)).rows
            assert [(a.response, a.reasoning, a.status, a.truncated) for a in found] == expected, name


@pytest.mark.parametrize(
    "row",
    [
        {"choices": [{"index": 0, "turns": [TEXT]}]},
        {"choices": [{"index": 0, "turns": [{"content": TEXT, "token_len": 3}, {"content": "More."}]}]},
        {"choices": [{"text": TEXT, "finish_reason": "stop", "stop_reason": "###"}]},
        {"recordId": "1", "modelOutput": {"results": [{"outputText": TEXT, "completionReason": "FINISH"}]}},
        {"response": [{"generated_text": TEXT}]},
        {"responses": [TEXT]},
        {"response": {"content": TEXT}},
        {"response": json.dumps(anthropic("end_turn")["content"])},
        {"response": [{"type": "text", "text": {"value": TEXT}}]},
        {"messages": [USER, {"role": "assistant", "content": [{"type": "text", "value": TEXT}]}]},
        {"messages": [USER, {"role": "assistant", "content": [{"type": "text", "content": TEXT}]}]},
        {"messages": [{"type": "human", "content": "Reverse it."}, {"type": "ai", "content": TEXT}]},
        {"contents": [{"role": "user", "parts": ["Reverse it."]}, {"role": "model", "parts": [TEXT]}]},
        {"prompt": "Reverse it.", "messages": [USER, SAID]},
        {"problem": "Reverse it.", "answer": "36", "messages": [USER, SAID]},
        {"solution": "36", "conversations": [USER, SAID]},
        {"answer": "36", **chat("stop")},
        {"response": None, "result": None, **chat("stop")},
        {"solution": "36", "prediction": TEXT},
        {"question": "Which?", "choices": ["a", "b"], "answer": TEXT},
        {"messages": [USER, SAID], "response": None},
        {"messages": [USER, SAID], "output": TEXT},
        {"prompt": "Reverse it.", "response": [USER, SAID]},
        {"response": TEXT, "status": "failed", "error": "AssertionError", "params": {"temperature": 0}},
    ],
)
def test_the_models_own_text_is_the_answer(write, row):
    assert [(a.response, a.status) for a in read_answers(write("a.jsonl", [row])).rows] == [(TEXT, "ok")]


@pytest.mark.parametrize(
    "text",
    [
        '{"answer": 4, "text": "four"}',
        '{"choices": [{"text": "a"}], "message": "pick"}',
        '{"role": "admin", "content": "x"}',
        json.dumps([USER, SAID]),
        json.dumps({"messages": [USER, SAID]}),
        "{'a': 1}",
        "{}",
        "null",
    ],
)
def test_json_that_a_model_wrote_stays_text(write, text):
    [answer] = read_answers(write("a.csv", as_csv([{"messages": [USER], "response": text}]))).rows
    assert answer.response == text


@pytest.mark.parametrize(
    ("response", "status"),
    [
        ({"promptFeedback": {"blockReason": "OTHER"}}, "refused"),
        ({"candidates": [{"finishReason": "RECITATION"}]}, "refused"),
        ({"candidates": [{"content": {"role": "model"}, "finishReason": "MAX_TOKENS"}]}, "truncated"),
        ({"choices": [{"message": {"content": None, "refusal": "No."}, "finish_reason": "stop"}]}, "refused"),
        ({"output": [{"role": "assistant", "content": [{"type": "refusal", "refusal": "No."}]}]}, "refused"),
        (responses("max_output_tokens") | {"output": [{"type": "reasoning", "summary": []}]}, "truncated"),
        (anthropic("refusal") | {"content": []}, "refused"),
        (anthropic("end_turn") | {"content": []}, "empty"),
        ({"choices": [{"text": None}]}, "empty"),
    ],
)
def test_a_reply_without_text_says_why(write, response, status):
    [answer] = read_answers(write("a.jsonl", [{"response": response}])).rows
    assert (answer.response, answer.status) == ("", status)


@pytest.mark.parametrize(
    "failure",
    [
        {"result": {"type": "errored", "error": {"type": "overloaded_error", "message": "Busy"}}},
        {"result": {"type": "expired"}},
        {"result": {"type": "canceled"}},
        {"response": {"status_code": 429, "body": "Slow down"}},
        {"response": {"error": {"message": "Busy", "type": "server_error"}}},
        {"response": {}, "status": "failure"},
        {"error": "timed out"},
        {"request": {"contents": [{"parts": [{"text": "a"}]}]}, "status": "Bad Request: no such model"},
    ],
)
def test_a_failed_request_is_counted_and_its_retry_is_read(write, failure):
    found = read_answers(write("a.jsonl", [failure, {"response": TEXT}]))
    assert ([answer.response for answer in found.rows], found.skipped) == ([TEXT], {"failed request": 1})


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"response": {"reply_text": "a"}}, "unknown shape, with 'reply_text'"),
        ({"response": {"message": "Rate limit", "code": 429}}, "unknown shape"),
        ({"choices": [{"index": 0, "words": "a"}]}, "unknown shape"),
        ({"choices": [{"message": {"words": "a"}}]}, r"unknown kind \(words\)"),
        ({"choices": [{"delta": {"content": "a"}}]}, "chunk of a stream"),
        ({"question": "Which?", "choices": ["a", "b"]}, "holds no replies"),
        ({"messages": [USER, {"role": "assistant", "words": "a"}]}, r"unknown kind \(words\)"),
        ({"messages": [USER, SAID | {"content": [{"type": "md", "md": "a"}]}]}, r"unknown kind \(md\)"),
        ({"messages": [USER, SAID | {"content": {"words": "a"}}]}, r"unknown kind \(words\)"),
        ({"messages": [USER, SAID], "output": "36"}, "both the conversation's last turn and 'output'"),
        ({"prompt": f"[{USER}\n {USER}]", "response": "a"}, "not valid JSON"),
        ({"answer": "36", "generation": "a"}, "both 'answer' and 'generation'"),
        ({"response": '{"id": "chatcmpl-1", "choices": [{"mess'}, "not valid JSON"),
    ],
)
def test_an_unknown_shape_is_refused_with_its_cause(write, row, message):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        read_answers(write("a.jsonl", [row]))


def test_either_side_of_an_ambiguous_row_can_be_named(write):
    path = write("a.jsonl", [{"messages": [USER, SAID], "output": "36"}])
    for column, text in ("output", "36"), ("messages", TEXT):
        [answer] = read_answers(path, columns=Columns(response=column)).rows
        assert (answer.prompt, answer.response) == ("Reverse it.", text)


def test_a_litellm_spend_log_is_read_through_its_cells(write):
    def logged(response, *, asked=USER, **more):
        row = {"call_type": "acompletion", "model": "m", "model_id": "7", "messages": {}, "status": "success"}
        return row | {"response": response, "proxy_server_request": {"messages": [asked]}} | more

    shortened = "a... (litellm_truncated skipped 90 chars. Truncation is a safeguard) ...z"
    given = [
        logged({}, status="failure"),
        logged(chat("stop")),
        logged({"choices": [{"message": SAID | {"content": shortened}}]}),
        logged({"text": "redacted-by-litellm"}, asked=USER | {"content": "redacted-by-litellm"}),
        logged({"data": []}, call_type="aembedding", proxy_server_request={"input": "A document."}),
        logged({}, proxy_server_request={}),
    ]
    path = write("spend.csv", as_csv(given))
    found = read_answers(path, needs=["prompt"])
    assert [(a.prompt, a.response, a.model, a.status) for a in found.rows] == [
        ("Reverse it.", TEXT, "m", "ok"),
        ("Reverse it.", shortened, "m", "truncated"),
    ]
    reasons = "failed request", "middle of a long text", "redacted", "other call", "no reply"
    assert found.skipped == dict.fromkeys(reasons, 1)
    assert [prompt.text for prompt in read_prompts(path).rows] == ["Reverse it."]
