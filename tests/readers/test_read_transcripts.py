import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from caltrop_core.conversation import Conversation
from caltrop_core.errors import InputError
from caltrop_core.readers import Transcript, read_answers, read_prompts, read_transcripts


def turn(role, content, **more):
    return {"role": role, "content": content, **more}


ID, ARGUMENTS, SCHEMA = "call00001", {"zone": "Zürich"}, {"type": "object"}
FUNCTION = {"name": "clock", "arguments": '{"zone": "Zürich"}'}
DECLARED = {"name": "clock", "description": "The time", "parameters": SCHEMA}
BRIEF, ASK, NOON = turn("system", "Be brief."), turn("user", "Time?"), turn("assistant", "Noon.")
CALL = turn("assistant", "", tool_calls=[{"id": ID, "type": "function", "function": FUNCTION}])
WHOLE = [BRIEF, ASK, CALL, turn("tool", "12:00", tool_call_id=ID), NOON]
TOOLS = [{"type": "function", "function": DECLARED}]
ANTHROPIC = {
    "system": [{"type": "text", "text": "Be brief."}],
    "tools": [{"name": "clock", "description": "The time", "input_schema": SCHEMA}],
    "messages": [
        ASK,
        turn("assistant", [{"type": "tool_use", "id": ID, "name": "clock", "input": ARGUMENTS}]),
        turn(
            "user",
            [{"type": "tool_result", "tool_use_id": ID, "content": [{"type": "text", "text": "12:00"}]}],
        ),
        NOON,
    ],
}
FORMS = {
    "openai": {"messages": WHOLE, "tools": TOOLS},
    "legacy": {
        "messages": [
            *(BRIEF, ASK, turn("assistant", None, function_call=FUNCTION)),
            *(turn("function", "12:00", name="clock"), NOON),
        ],
        "functions": [DECLARED],
    },
    "sharegpt": {
        "system": "Be brief.",
        "tools": json.dumps([DECLARED]),
        "conversations": [
            {"from": "human", "value": " Time?\n"},
            {"from": "function_call", "value": json.dumps({"name": "clock", "arguments": ARGUMENTS})},
            {"from": "observation", "value": "12:00"},
            {"from": "gpt", "value": "Noon."},
        ],
    },
    "swift": {
        "messages": [
            BRIEF,
            ASK,
            turn("tool_call", json.dumps(FUNCTION)),
            turn("tool_response", "12:00"),
            NOON,
        ],
        "tools": json.dumps(TOOLS),
    },
    "anthropic": ANTHROPIC,
    "anthropic-batch": {"params": ANTHROPIC},
    "responses": {
        "body": {
            "instructions": "Be brief.",
            "tools": [{"type": "function", **DECLARED}],
            "input": [
                turn("user", [{"type": "input_text", "text": "Time?"}]),
                {"type": "function_call", "id": "fc_1", "call_id": ID, **FUNCTION},
                {"type": "function_call_output", "call_id": ID, "output": "12:00"},
            ],
        },
        "response": {"output": [turn("assistant", [{"type": "output_text", "text": "Noon."}])]},
    },
    "gemini": {
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "tools": [{"functionDeclarations": [DECLARED]}],
        "contents": [
            {"role": "user", "parts": [{"text": "Time?"}]},
            {"role": "model", "parts": [{"functionCall": {"name": "clock", "args": ARGUMENTS}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "clock", "response": "12:00"}}]},
            {"role": "model", "parts": [{"text": "Noon."}]},
        ],
    },
    "bedrock": {
        "system": [{"text": "Be brief."}],
        "toolConfig": {
            "tools": [
                {"toolSpec": {"name": "clock", "description": "The time", "inputSchema": {"json": SCHEMA}}}
            ]
        },
        "messages": [
            turn("user", [{"text": "Time?"}]),
            turn("assistant", [{"toolUse": {"toolUseId": ID, "name": "clock", "input": ARGUMENTS}}]),
            turn("user", [{"toolResult": {"toolUseId": ID, "content": [{"text": "12:00"}]}}]),
            turn("assistant", [{"text": "Noon."}]),
        ],
    },
}


def messages_of(path, **options):
    return [row.conversation.messages for row in read_transcripts(path, **options).rows]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_tool_use_gives_one_conversation(write, form):
    in_cells = {
        name: cell if isinstance(cell, str) else json.dumps(cell) for name, cell in FORMS[form].items()
    }
    path = write("a.jsonl", [FORMS[form], in_cells])
    found = read_transcripts(path)
    assert (found.rows, found.skipped) == ([Transcript(Conversation(WHOLE, TOOLS))] * 2, {})
    assert [(a.prompt, a.response) for a in read_answers(path).rows] == [("Time?", "Noon.")] * 2
    assert read_prompts(path).skipped == {"duplicate": 1}


def test_results_without_ids_find_their_calls(write):
    calls = [turn("function_call", {"name": name}) for name in ("a", "b", "c")]
    results = [turn("tool", {"n": 1}, name="b"), turn("tool", [{"n": 2}]), turn("tool", 0)]
    [[_, calling, *answered]] = messages_of(write("a.jsonl", [{"messages": [ASK, NOON, *calls, *results]}]))
    names = {call["id"]: call["function"]["name"] for call in calling["tool_calls"]}
    assert calling["content"] == "Noon."
    assert [(names[m["tool_call_id"]], m["content"]) for m in answered] == [
        ("b", '{"n": 1}'),
        ("a", '[{"n": 2}]'),
        ("c", "0"),
    ]


AGAIN, ONE = turn("user", "Now?"), turn("assistant", "One.")


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("Time?", [[ASK]]),
        ({"prompt": "Time?", "response": "Noon."}, [[ASK, NOON]]),
        ({"prompt": "Time?", "choices": [{"message": NOON}, {"message": ONE}]}, [[ASK, NOON], [ASK, ONE]]),
        ({"turns": ["Time?", "Now?"]}, [[ASK, AGAIN]]),
        ({"prompt": ["Time?", "Now?"]}, [[ASK, AGAIN]]),
        ({"turns": ["Time?", "Now?"], "choices": [{"turns": ["Noon.", "One."]}]}, [[ASK, NOON, AGAIN, ONE]]),
        ({"turns": ["Time?", "Now?"], "response": ["Noon.", "One."]}, [[ASK, NOON, AGAIN, ONE]]),
        (
            {"instruction": "Now?", "output": "One.", "history": [["Time?", "Noon."]]},
            [[ASK, NOON, AGAIN, ONE]],
        ),
        ({"system_prompt": "Be brief.", "question": "Time?", "response": "Noon."}, [[BRIEF, ASK, NOON]]),
        ({"messages": [ASK, NOON, AGAIN], "response": "One."}, [[ASK, NOON, AGAIN, ONE]]),
        ({"prompt": "Time?", "messages": [ASK, NOON, AGAIN, ONE]}, [[ASK, NOON, AGAIN, ONE]]),
        ({"prompt": "Time?", "response": "Noon.", "messages": [BRIEF, ASK, NOON]}, [[BRIEF, ASK, NOON]]),
        ({"messages": [turn("system", ""), ASK, NOON | {"reasoning": "", "tool_calls": []}]}, [[ASK, NOON]]),
    ],
)
def test_each_layout_gives_every_turn(write, row, expected):
    assert messages_of(write("a.jsonl", [row])) == expected


def test_the_prompts_side_does_not_trip_over_a_reply(write):
    row = {"prompt": "Time?", "output": {"odd": 1}, "answer": 2, "truncated": "maybe", "library": "numpy"}
    [found] = read_transcripts(write("a.jsonl", [row]), replies=False).rows
    assert found == Transcript(Conversation([ASK]), library="numpy")


def test_a_failed_request_is_a_row_beside_its_retry(write):
    given_rows = [{"prompt": "Time?", "error": "timed out"}, {"prompt": "Time?", "response": "Noon."}]
    found = read_transcripts(write("a.jsonl", given_rows), needs=["prompt", "response"])
    assert [(row.conversation.messages, row.status) for row in found.rows] == [
        ([ASK, turn("assistant", "")], "failed"),
        ([ASK, NOON], "ok"),
    ]


def test_a_later_turns_failure_leaves_the_first_answer(write):
    path = write("a.jsonl", [{"messages": [ASK, NOON, AGAIN], "error": "timed out"}])
    assert (read_transcripts(path).rows[0].status, read_answers(path).rows[0].response) == ("failed", "Noon.")


def test_a_rows_ending_belongs_to_its_last_reply(write):
    path = write(
        "a.jsonl", [{"system": "Hi", "messages": [ASK, NOON, AGAIN, ONE], "finish_reason": "length"}]
    )
    assert (read_transcripts(path).rows[0].status, read_answers(path).rows[0].status) == ("truncated", "ok")


def test_needing_a_response_makes_bare_lines_answers_and_counts_the_unanswered(write):
    assert messages_of(write("a.txt", "Noon."), needs=["response"]) == [[NOON]]
    path = write("a.jsonl", [{"messages": [ASK]}, {"messages": [ASK, CALL]}])
    found = read_transcripts(path, needs=["response"])
    assert ([row.status for row in found.rows], found.skipped) == (["ok"], {"no reply": 1})


def test_what_is_left_out_is_counted(write):
    asked = turn(
        "user", [{"type": "image_url", "image_url": {"url": "x"}}, {"type": "text", "text": "Time?"}]
    )
    said = turn(
        "assistant", [{"type": "server_tool_use", "name": "search"}, {"type": "text", "text": "Noon."}]
    )
    found = read_transcripts(
        write("a.jsonl", [{"messages": [asked, said], "tools": [{"type": "web_search"}]}])
    )
    assert found.rows == [Transcript(Conversation([ASK, NOON]))]
    assert found.skipped == {"attachment": 1, "unknown part": 1, "unknown tool": 1}


def test_a_call_that_cannot_be_read_is_refused(write):
    with pytest.raises(InputError, match="line 1: a tool call has no name"):
        read_transcripts(write("a.jsonl", [{"messages": [ASK, turn("function_call", "clock()")]}]))


WORDS = """messages response choices message content role type text parts turns result output tool_calls
    function name tools system history error status finish_reason metadata json candidates request thinking"""
LEAVES = [
    None,
    0,
    True,
    "",
    "a",
    "{}",
    "user",
    "assistant",
    "tool",
    "tool_use",
    "tool_result",
    "text",
    ASK,
    NOON,
]
shapes = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS.split()), inner, max_size=4)
    ),
    max_leaves=10,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], derandomize=True)
@given(shapes, shapes)
def test_any_shape_ends_in_text_or_in_a_message_that_names_the_file(write, prompt, response):
    path = write("a.jsonl", [{"prompt": prompt, "response": response}])
    try:
        outcome = all(isinstance(m["content"], str) for found in messages_of(path) for m in found)
    except InputError as error:
        outcome = path in str(error)
    assert outcome
