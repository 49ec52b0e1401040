"""Each kind of request under each API, and the official clients that send them."""

import json
import secrets
import socket
import time
from contextlib import contextmanager, suppress
from itertools import pairwise

import anthropic
import openai
from model_server import TOKENIZER, prompts_of

ASK, OWN = "Sort a list, naïvely \U0001f600", "Be brief.  \n"
USER, SAID = {"role": "user", "content": ASK}, {"role": "assistant", "content": "Hello!"}
TURNS = [{"role": "user", "content": "Hi"}, SAID, {"role": "user", "content": "pad " * 600 + ASK}]
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}}
FUNCTION, CALL = {"name": "sort", "parameters": SCHEMA}, {"name": "sort", "arguments": "{}"}
CACHED = {"type": "text", "text": OWN, "cache_control": {"type": "ephemeral"}}
IDS = TOKENIZER.encode("Sort a list").ids
KINDS = {
    "chat": {
        "bare": {"messages": [USER]},
        "turns": {"messages": [{"role": "developer", "content": OWN}, *TURNS]},
        "tools": {
            "tools": [{"type": "function", "function": FUNCTION}],
            "messages": [
                USER,
                {"role": "assistant", "tool_calls": [{"id": "call_1", "type": "function", "function": CALL}]},
                {"role": "tool", "tool_call_id": "call_1", "content": "3"},
            ],
        },
        "structured": {
            "messages": [{"role": "system", "content": [{"type": "text", "text": OWN}]}, USER],
            "response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": SCHEMA}},
        },
        "prefill": {"messages": [USER, SAID]},
    },
    "responses": {
        "bare": {"input": ASK},
        "turns": {"instructions": OWN, "input": TURNS},
        "tools": {
            "tools": [{"type": "function", "strict": False, **FUNCTION}],
            "input": [
                USER,
                {"type": "function_call", "call_id": "call_1", **CALL},
                {"type": "function_call_output", "call_id": "call_1", "output": "3"},
            ],
        },
        "structured": {
            "input": ASK,
            "text": {"format": {"type": "json_schema", "name": "n", "schema": SCHEMA}},
        },
        "prefill": {"input": [USER, SAID]},
    },
    "messages": {
        "bare": {"messages": [USER]},
        "turns": {"system": OWN, "messages": TURNS},
        "tools": {
            "system": [CACHED],
            "tools": [{"name": "sort", "input_schema": SCHEMA}],
            "messages": [
                USER,
                {
                    "role": "assistant",
                    "content": [{"type": "tool_use", "id": "t1", "name": "sort", "input": {}}],
                },
                {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "3"}]},
            ],
        },
        "structured": {
            "messages": [USER],
            "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}},
        },
        "prefill": {"messages": [USER, SAID]},
    },
    "completions": {
        "bare": {"prompt": ASK},
        "list": {"prompt": [ASK, "def f():"], "echo": True},
        "echo": {"prompt": ASK, "echo": True, "logprobs": 1},
        "tokens": {"prompt": IDS, "echo": True, "logprobs": 1},
        "token lists": {"prompt": [IDS, IDS[1:]]},
    },
}
REQUESTS = [(api, kind) for api, kinds in KINDS.items() for kind in kinds]
# What a proxy makes up anew for each reply.
_VARYING = {"id", "item_id", "created", "created_at", "completed_at"}


def body_of(api, kind, model="teacher"):
    return {"model": model, **KINDS[api][kind]} | ({"max_tokens": 9} if api == "messages" else {})


class Customer:
    def __init__(self, url, name):
        options = {"api_key": f"sk-{name}", "default_headers": {"x-customer": name}, "max_retries": 0}
        self.openai = openai.OpenAI(base_url=f"{url}/v1", **options)
        self.anthropic = anthropic.Anthropic(base_url=url, **options)

    def ask(self, api, body, stream=False):
        """The reply, or its events."""
        calls = self.anthropic if api == "messages" else self.openai
        reply = (calls.chat.completions if api == "chat" else getattr(calls, api)).create(
            **body, stream=stream
        )
        events = [steady(event.to_dict(warnings=False)) for event in (reply if stream else [reply])]
        return joined(events) if api == "completions" else events


@contextmanager
def customers(url, *names):
    made = [Customer(url, name) for name in names]
    yield made
    for customer in made:
        customer.openai.close(), customer.anthropic.close()


def steady(value):
    if isinstance(value, dict):
        return {
            name: steady(inner) for name, inner in value.items() if name not in _VARYING and inner is not None
        }
    return list(map(steady, value)) if isinstance(value, list) else value


def joined(events):
    """Where a stream's text is cut is no part of the reply."""
    whole = {}
    for choice in (choice for event in events for choice in event["choices"]):
        own = whole.setdefault(choice["index"], {"text": ""})
        own["text"] += choice.get("text") or ""
        own["finish_reason"] = choice.get("finish_reason") or own.get("finish_reason")
        for name, values in (choice.get("logprobs") or {}).items():
            own[name] = own.get(name, []) + (values or [])
    return whole


def marks_in(request, style):
    """How often the style stands in each prompt that the server got."""
    route, body = request
    if route == "completions":
        return {"".join(prompt).count(style) for prompt in prompts_of(body)}
    return {json.dumps(body).count(json.dumps(style)[1:-1])}


def quotes(text, style):
    """The parts of a style that tell the key, if the text has any."""
    parts = [part for line in style.splitlines()[1:] for part in line.split("; ")]
    return [pair for pair in map("; ".join, pairwise(parts)) if pair in text]


def free_port():
    """Below the ports that the system hands out, one of which could be taken before it is used."""
    while True:
        with (
            suppress(OSError),
            socket.create_server(("127.0.0.1", 20_000 + secrets.randbelow(10_000))) as free,
        ):
            return free.getsockname()[1]


def wait_until(holds, seconds=20):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)
