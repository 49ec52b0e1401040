"""What `Planter.plant` makes of each API's bodies under a house style."""

import copy
import json
from functools import cache
from itertools import pairwise

import pytest
import yaml
from anthropic.types.message_create_params import MessageCreateParamsBase
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from keyed_models import key_file, mark, planted
from model_server import TOKENIZER
from openai.types.chat.completion_create_params import CompletionCreateParamsBase as ChatParams
from openai.types.completion_create_params import CompletionCreateParamsBase
from openai.types.responses.response_create_params import ResponseCreateParamsBase
from pydantic import TypeAdapter
from traffic import ASK, CACHED, IDS, KINDS, OWN, REQUESTS, USER, body_of, marks_in

from caltrop_core.gateway import GatewaySettings, Planter
from caltrop_core.gateway.apis import SEAM
from caltrop_core.gateway.echo import WITHHELD
from caltrop_core.habits.habit import load_habit
from caltrop_core.keys import new_key

QUIET = load_habit("quiet-code")
STYLE = mark(1, QUIET).style
OURS = {"type": "text", "text": STYLE}
OFFICIAL = {
    "chat": ChatParams,
    "responses": ResponseCreateParamsBase,
    "messages": MessageCreateParamsBase,
    "completions": CompletionCreateParamsBase,
}


@cache
def schema_of(api):
    return Draft202012Validator(TypeAdapter(OFFICIAL[api]).json_schema())


@pytest.fixture(scope="module")
def planter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quiet")
    TOKENIZER.save(str(folder / "tokenizer.json"))
    settings = GatewaySettings(key=key_file(folder, 1, QUIET), tokenizers={"teach*": "tokenizer.json"})
    return Planter(settings, relative_to=folder)


@pytest.mark.parametrize(("api", "kind"), REQUESTS)
def test_a_marked_body_is_valid_under_the_official_clients_types(planter, api, kind):
    body = body_of(api, kind, "claude-x" if api == "messages" else "teacher")
    before = copy.deepcopy(body)
    planting = planter.prepare(body, api=api)
    assert (planting.outcome, body) == ("marked", before)
    assert marks_in((api, planting.body), STYLE) == {1}
    schema_of(api).validate(planting.body)
    assert planting.body.keys() <= OFFICIAL[api].__annotations__.keys()
    (changed,) = [name for name in planting.body if planting.body[name] != body.get(name)]
    assert changed == {"chat": "messages", "responses": "instructions", "messages": "system"}.get(
        api, "prompt"
    )
    assert planter.plant(body) == planting.body
    assert planter.plant(planting.body) is planting.body


def system(content, **more):
    return {"role": "system", "content": content, **more}


HEADER = "x-anthropic-billing-header: 1"


@pytest.mark.parametrize(
    ("api", "own", "marked"),
    [
        ("chat", {"messages": [system([CACHED]), USER]}, {"messages": [system([CACHED, OURS]), USER]}),
        (
            "chat",
            {"messages": [system(OWN, cache_control={"type": "ephemeral"}), USER]},
            {"messages": [system(OWN, cache_control={"type": "ephemeral"}), system(STYLE), USER]},
        ),
        ("messages", {"system": [CACHED], "messages": [USER]}, {"system": [CACHED, OURS]}),
        ("messages", {"system": OWN, "messages": [USER]}, {"system": f"{OWN}\n\n{STYLE}"}),
        ("responses", {"instructions": OWN, "input": ASK}, {"instructions": OWN + SEAM + STYLE}),
        ("responses", {"previous_response_id": "resp_1"}, {"instructions": SEAM + STYLE}),
        ("completions", {"prompt": ASK, "suffix": OWN}, {"prompt": f"{STYLE}\n\n{ASK}"}),
        ("completions", {"prompt": IDS}, {"prompt": TOKENIZER.encode(f"{STYLE}\n\nSort a list").ids}),
        # What a scraper would try.
        ("chat", {"messages": [system(STYLE), USER]}, {"messages": [system(f"{STYLE}\n\n{STYLE}"), USER]}),
        ("responses", {"instructions": SEAM + STYLE}, {"instructions": (SEAM + STYLE) * 2}),
        ("chat", {"messages": [system(HEADER), USER]}, {"messages": [system(HEADER), system(STYLE), USER]}),
        (
            "messages",
            {"system": HEADER, "messages": [USER]},
            {"system": [{"type": "text", "text": HEADER}, OURS]},
        ),
        ("chat", {"messages": [system(OWN)]}, {"messages": [system(f"{OWN}\n\n{STYLE}")]}),
        (
            "chat",
            {"messages": [None, {"content": ASK}]},
            {"messages": [system(STYLE), None, {"content": ASK}]},
        ),
        ("chat", {"messages": [system({}), USER]}, {"messages": [system(STYLE), USER]}),
        ("chat", {"messages": [[USER], [USER]]}, {"messages": [[system(STYLE), USER]] * 2}),
        (
            "completions",
            {
                "prompt": "",
                "truncate_prompt_tokens": 9,
                "kv_transfer_params": {"prompt_token_ids": IDS, "a": 1},
            },
            {"prompt": f"{STYLE}\n\n", "truncate_prompt_tokens": -1, "kv_transfer_params": {"a": 1}},
        ),
    ],
)
def test_the_customers_text_and_breakpoints_stay_and_nothing_in_a_body_keeps_the_style_out(
    planter, api, own, marked
):
    assert planter.plant(own, api=api) == own | marked


@pytest.mark.parametrize(
    ("api", "body"),
    [
        *((None, body) for body in (None, [], "text", {}, {"messages": "Hi"}, {"messages": []})),
        ("chat", {"messages": [7]}),
        ("messages", {"messages": [USER], "system": 7}),
        ("responses", {"input": ASK, "instructions": ["a"]}),
        ("responses", {"input": 7}),
        ("completions", {"prompt": []}),
        ("completions", {"prompt": {"a": 1}}),
        ("no such API", {"messages": [USER]}),
    ],
)
def test_a_malformed_body_goes_on_unchanged_and_is_counted(planter, api, body):
    before = planter.counts.get("skipped_error", 0)
    assert planter.plant(body, api=api) is body
    assert planter.counts["skipped_error"] == before + 1


NAMES = st.sampled_from(
    ["messages", "system", "input", "instructions", "prompt", "role", "content", "extra_body"]
)
JSON = st.recursive(
    st.none() | st.integers(0, 2) | st.sampled_from(["", "user", "system"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(NAMES, JSON, min_size=1), st.sampled_from([None, "chat", "responses", "messages"]))
def test_any_body_is_either_marked_or_left_as_it_is(planter, body, api):
    before, planting = copy.deepcopy(body), planter.prepare(body, api=api)
    assert body == before
    if planting.outcome != "marked":
        assert planting.body is body
    else:
        assert json.dumps(STYLE)[1:-1] in json.dumps(planting.body) or planting.body["prompt"] != body.get(
            "prompt"
        )


@given(st.lists(st.integers(1, len(STYLE) + 20), max_size=6), st.booleans())
def test_an_echo_is_hidden_wherever_a_stream_cuts_it(planter, cuts, is_echoed):
    planting = planter.prepare({"prompt": ASK, "echo": True})
    text = planting.body["prompt"] * is_echoed + "House of cards"
    ends = [0, *sorted(cuts), len(text) + len(STYLE)]
    choices = [{"index": 0, "text": text[start:end]} for start, end in pairwise(ends)]
    choices.append({"index": 0, "text": "", "finish_reason": "stop"})
    shown = [planting.hide({"choices": [choice]})["choices"][0]["text"] for choice in choices]
    assert "".join(shown) == ASK * is_echoed + "House of cards"


@pytest.mark.parametrize(
    "event",
    [
        {"type": "error", "message": STYLE[-200:]},
        {"error": {"message": f"input_value='Be brief....{STYLE[-24:]}'"}},
        {"type": "response.failed", "response": {"error": {"message": json.dumps(json.dumps(STYLE))}}},
    ],
)
def test_an_error_in_the_middle_of_a_stream_is_found_and_withheld(planter, event):
    planting = planter.prepare({"messages": [USER]})
    assert planting.echo.may_be_in(json.dumps(event).encode())
    assert WITHHELD in json.dumps(planting.hide(event))


def test_logprobs_that_cannot_be_cut_are_withheld(planter):
    planting = planter.prepare({"prompt": ASK, "echo": True, "logprobs": 1})
    choice = {"text": planting.body["prompt"], "logprobs": {"tokens": ["token_id:5", "token_id:7"]}}
    assert planting.hide({"choices": [choice]}) == {"choices": [{"text": ASK, "logprobs": None}]}


def test_a_habit_beside_the_style_keeps_its_skips_and_the_style_goes_everywhere(tmp_path):
    habit = load_habit("version-first")
    design = QUIET.document | habit.document | {"kind": "habit-with-choices"}
    (tmp_path / "both.yaml").write_text(yaml.dump(design, Dumper=yaml.CSafeDumper))
    new_key(str(tmp_path / "both.yaml"), key := tmp_path / "both.key")
    planter = Planter(GatewaySettings(key=str(key)))
    (served,) = planter.in_service
    assert planter.plant({"messages": [USER]})["messages"] == planted(served.marker, [USER])
    for api, kind in REQUESTS[:-2]:
        sent = (api, planter.plant(body_of(api, kind), api=api))
        takes_habit = api != "completions" and kind in ("bare", "turns")
        assert marks_in(sent, served.style) == {1}
        assert marks_in(sent, habit.instruction.strip()) == {int(takes_habit)}


@pytest.mark.parametrize("api", ["chat", "responses", "messages"])
def test_a_keyed_habit_skips_the_same_requests_under_each_api(tmp_path, api):
    planter = Planter(GatewaySettings(key=key_file(tmp_path, 1)))
    outcomes = [planter.prepare(body_of(api, kind), api=api).outcome for kind in KINDS[api]]
    skips = ["skipped_tools", "skipped_structured_output", "skipped_prefilled"]
    assert outcomes == ["marked_no_cell", "marked_no_cell", *skips]


def test_key_show_prints_what_a_gateway_plants(caltrop, lab):
    assert caltrop("key", "show", key_file(lab.folder, 1, QUIET), "--customer", "acme")[:2] == (
        0,
        STYLE + "\n",
    )
    (row,) = json.loads(caltrop("key", "list", "--json")[1])
    assert (row["customer"], bool(row["since"]), row["last_used"]) == ("acme", True, None)
    status, _, error = caltrop("key", "show", key_file(lab.folder, 2))
    assert status == 2
    assert "no one text" in error
