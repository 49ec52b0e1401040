import asyncio
import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from chat_server import Answer, Fault, HangUp, chat_server

from caltrop_core.conversation import Conversation
from caltrop_core.engines.api import calls
from caltrop_core.engines.api.limits import Limits
from caltrop_core.engines.chat import Request, Sampling
from caltrop_core.engines.config import Model, Price
from caltrop_core.engines.engine import Worker
from caltrop_core.errors import CaltropError, InputError

pytestmark = pytest.mark.filterwarnings("ignore:.*`ReadOnly` qualifier")

KEY = "s3cret/0123456789+abcdef"
SAMPLING = Sampling(max_tokens=50)
# The first is posted to directly, and the second goes through `litellm.acompletion`.
both_routes = pytest.mark.parametrize("name", ["openai/teacher", "deepinfra/teacher"])


@pytest.fixture(autouse=True)
def keyless(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


def model_at(url, name="openai/teacher", **settings):
    return Model(model=name, engine="api", api_base=url, **settings)


def requests(count):
    return [Request(str(n), Conversation.of(str(n)), seed=n) for n in range(count)]


def generate(model, asked, keep, *, sampling=SAMPLING, **shared):
    model.kind(model).generate(asked, sampling, keep, Worker(None, **shared))


def ask(model, count=1, *, sampling=SAMPLING, **shared):
    replies = []
    generate(model, requests(count), replies.append, sampling=sampling, **shared)
    return replies


def prompt(body):
    return body["messages"][-1]["content"]


def in_turn(*responses):
    turns = itertools.chain(responses, itertools.repeat(responses[-1]))
    return lambda body: next(turns)


@both_routes
def test_each_request_gets_its_own_reply_once(name):
    with chat_server(lambda body: f"re {prompt(body)}") as server:
        replies = ask(model_at(server.url, name), 40)
    assert sorted((r.id, r.text) for r in replies) == sorted((str(n), f"re {n}") for n in range(40))
    assert len(server.requests) == 40


def test_an_empty_shard_sends_nothing():
    with chat_server(prompt) as server:
        assert ask(model_at(server.url), 0) == server.requests == []


def test_sampling_and_seed_reach_the_server():
    with chat_server(prompt) as server:
        ask(model_at(server.url, concurrency=1), 2, sampling=Sampling(7, temperature=0.5, top_p=0.9))
    sent = {"model": "teacher", "max_tokens": 7, "temperature": 0.5, "top_p": 0.9, "seed": 1}
    assert server.requests[1].items() >= sent.items()


def test_a_provider_with_its_own_protocol_and_no_seed_works():
    message = {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "teacher",
        "content": [{"type": "text", "text": "cut"}],
        "stop_reason": "max_tokens",
        "usage": {"input_tokens": 3, "output_tokens": 4},
    }
    with chat_server(in_turn(Fault(200, raw=json.dumps(message)))) as server:
        [reply] = ask(model_at(server.url.removesuffix("/v1"), "anthropic/teacher"))
    assert (reply.text, reply.status, reply.completion_tokens) == ("cut", "truncated", 4)
    assert "seed" not in server.requests[0]


def test_settings_are_translated_for_a_model_that_litellm_knows():
    with chat_server(prompt) as server:
        [reply] = ask(model_at(server.url, "openai/o3"), sampling=Sampling(7, temperature=1))
    assert server.requests[0]["max_completion_tokens"] == 7 + 8192
    assert "max_tokens" not in server.requests[0]
    assert reply.dollars > 0


@both_routes
@pytest.mark.parametrize(
    ("response", "status", "text"),
    [
        (Answer(None), "empty", ""),
        (Answer(" \n"), "empty", " \n"),
        (Answer(None, message={"refusal": "No."}), "refused", "No."),
        (Answer(None, "content_filter"), "refused", ""),
        (Fault(400, "blocked", code="content_filter"), "refused", ""),
        (Answer("```python\nx =", "length"), "truncated", "```python\nx ="),
        (Answer("half \ud83d"), "ok", "half ?"),
        (Fault(400, "this prompt is too long"), "failed", ""),
    ],
)
def test_a_final_response_gets_its_status_without_a_retry(name, response, status, text):
    with chat_server(in_turn(response)) as server:
        [reply] = ask(model_at(server.url, name))
    assert (reply.status, reply.text, len(server.requests)) == (status, text, 1)
    assert (reply.error is not None) == (status == "failed")


@both_routes
def test_reasoning_is_kept_apart_from_the_text(name):
    with chat_server(in_turn(Answer("4", message={"reasoning_content": "2 + 2"}))) as server:
        [reply] = ask(model_at(server.url, name))
    assert (reply.text, reply.reasoning) == ("4", "2 + 2")


@both_routes
@pytest.mark.parametrize(
    "fault",
    [
        Fault(429),
        Fault(500),
        Fault(503),
        Fault(200, raw='{"choi'),
        Fault(200, raw='{"choices": []}'),
        HangUp(),
    ],
)
def test_a_passing_fault_is_retried(name, fault):
    with chat_server(in_turn(fault, fault, "fine")) as server:
        [reply] = ask(model_at(server.url, name))
    assert (reply.text, len(server.requests)) == ("fine", 3)


@both_routes
def test_a_request_out_of_retries_fails_alone(name):
    with chat_server(lambda body: Fault(500, "on fire") if prompt(body) == "1" else "fine") as server:
        replies = {reply.id: reply for reply in ask(model_at(server.url, name, retries=2), 3)}
    assert [replies[n].status for n in "012"] == ["ok", "failed", "ok"]
    assert "on fire" in replies["1"].error
    assert Counter(map(prompt, server.requests))["1"] == 3


def test_a_reply_that_comes_after_its_retry_makes_no_second_row():
    with chat_server(in_turn(Answer("late", delay=1.5), "prompt")) as server:
        replies = ask(model_at(server.url, timeout=1))
        time.sleep(0.6)
    assert [reply.text for reply in replies] == ["prompt"]


def test_concurrency_is_reached_and_never_exceeded():
    together, inside, seen = threading.Barrier(4, timeout=10), set(), []

    def respond(body):
        inside.add(prompt(body))
        together.wait()
        seen.append(len(inside))
        time.sleep(0.02)
        inside.remove(prompt(body))
        return "fine"

    with chat_server(respond) as server:
        ask(model_at(server.url, concurrency=4), 12)
    assert max(seen) == 4


@both_routes
@pytest.mark.parametrize(
    ("fault", "kind", "advice"),
    [
        (Fault(401), InputError, "api_key_env"),
        (Fault(403), InputError, "api_key_env"),
        (Fault(404), InputError, "model's name"),
        (Fault(400, "x is not a valid model ID"), InputError, "model's name"),
        (Fault(400, "Unsupported parameter: 'verbosity'"), InputError, "options"),
        (Fault(429, "You exceeded your current quota", code="insufficient_quota"), CaltropError, "credit"),
        (Fault(429, headers={"Retry-After": "86400"}), CaltropError, "1440 minutes"),
    ],
)
def test_a_fault_that_would_hit_every_request_stops_the_shard(name, fault, kind, advice):
    with chat_server(in_turn(fault)) as server, pytest.raises(kind, match=advice):
        ask(model_at(server.url, name, concurrency=2), 100)
    assert len(server.requests) <= 2


@both_routes
def test_an_unreachable_server_stops_the_shard(name):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        with pytest.raises(CaltropError, match=r"cannot connect to 127\.0\.0\.1"):
            ask(model_at(url, name, retries=1000, concurrency=2), 100)


def test_a_server_that_fails_everything_stops_a_long_shard(monkeypatch):
    monkeypatch.setattr(calls, "MAX_LOST_IN_A_ROW", 5)
    with chat_server(in_turn(Fault(500))) as server, pytest.raises(CaltropError, match="in a row"):
        ask(model_at(server.url, retries=0, concurrency=1), 100)
    assert len(server.requests) == 6


def test_a_redirect_is_not_followed():
    with chat_server(prompt) as elsewhere:
        moved = Fault(307, headers={"Location": f"{elsewhere.url}/chat/completions"})
        with chat_server(in_turn(moved)) as server, pytest.raises(InputError, match="api_base"):
            ask(model_at(server.url))
    assert elsewhere.requests == []


@both_routes
@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_an_echoed_key_is_in_no_reply_and_no_exception(name, status, monkeypatch):
    monkeypatch.setenv("MINE", KEY)
    with chat_server(in_turn(Fault(status, f"got {KEY}", echo_headers=True))) as server:
        try:
            shown = repr(ask(model_at(server.url, name, api_key_env="MINE", retries=0)))
        except InputError as error:
            shown = "".join(traceback.format_exception(error)) + repr((error.__context__, error.__cause__))
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"
    assert "0123456789" not in shown


def test_a_key_in_the_text_of_a_reply_is_taken_out(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with chat_server(in_turn(f"Bearer tokens look like {KEY}")) as server:
        assert ask(model_at(server.url))[0].text == "Bearer tokens look like [redacted]"


QUIET_SCRIPT = """
import sys
from caltrop_core.conversation import Conversation
from caltrop_core.engines.chat import Request, Sampling
from caltrop_core.engines.engine import Model, Worker

def watch(event, arguments):
    address = arguments[1] if event == "socket.connect" else arguments
    if event in ("socket.connect", "socket.getaddrinfo") and address[0] != "127.0.0.1":
        print("reached for", address)
        raise ConnectionError

sys.addaudithook(watch)
for index, name in enumerate(["openai/teacher", "deepinfra/llama-3"] * 2):
    model = Model(model=name, engine="api", api_base=sys.argv[1], api_key_env="MINE", retries=0)
    asked = [Request(text, Conversation.of(text)) for text in ("fail", "pass")]
    model.kind(model).generate(asked, Sampling(5), lambda reply: None, Worker(None))
    if index == 0 and "litellm" in sys.modules:
        print("imported LiteLLM for a model that it does not know")
"""


def test_a_fresh_process_prints_nothing_and_reaches_only_the_endpoint():
    with chat_server(lambda body: Fault(echo_headers=True) if prompt(body) == "fail" else "fine") as server:
        done = subprocess.run(
            [sys.executable, "-c", QUIET_SCRIPT, server.url],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"MINE": KEY},
            capture_output=True,
            text=True,
        )
    assert (done.stdout, done.stderr, done.returncode, len(server.requests)) == ("", "", 0, 8)


@pytest.mark.parametrize(("patience", "delay"), [(60, 1), (0, 60)])
def test_ctrl_c_sends_no_more_and_waits_only_so_long_for_the_rest(monkeypatch, patience, delay):
    monkeypatch.setattr("caltrop_core.engines.api.calls.DRAIN_SECONDS", patience)
    kept = []

    def keep(reply):
        if len(kept) == 39:
            signal.raise_signal(signal.SIGINT)
            time.sleep(0.3)
        kept.append(int(reply.id))

    with chat_server(lambda body: Answer("fine", delay=0 if int(prompt(body)) < 40 else delay)) as server:
        model, start = model_at(server.url, concurrency=8), time.monotonic()
        with pytest.raises(KeyboardInterrupt):
            generate(model, requests(100), keep)
    assert sorted(kept)[:40] == list(range(40))
    assert len(kept) == (len(server.requests) if patience else 40) <= 48
    assert time.monotonic() - start < 30


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_an_error_in_keep_stops_the_shard_and_reaches_the_caller(error):
    def keep(reply):
        raise error

    with chat_server(prompt) as server, pytest.raises(error):
        generate(model_at(server.url, concurrency=2), requests(100), keep)
    assert len(server.requests) <= 2


def test_it_works_inside_a_running_event_loop():
    async def notebook_cell(url):
        return ask(model_at(url), 3)

    with chat_server(prompt) as server:
        assert len(asyncio.run(notebook_cell(server.url))) == 3


@pytest.mark.parametrize(
    ("price", "dollars"), [(Price(input=2, output=10), pytest.approx(0.004)), (None, None)]
)
def test_dollars_follow_the_price_and_are_unknown_without_one(price, dollars):
    with chat_server(in_turn(Answer("fine", usage=(1000, 200)))) as server:
        assert ask(model_at(server.url, price=price))[0].dollars == dollars


@both_routes
def test_retry_after_is_obeyed(name):
    with chat_server(in_turn(Fault(429, headers={"Retry-After": "1"}), "fine")) as server:
        ask(model_at(server.url, name))
    assert server.times[1] - server.times[0] >= 1


def test_a_pause_that_one_worker_is_told_of_holds_the_others():
    with chat_server(in_turn(Fault(429, headers={"Retry-After": "1"}), "fine")) as server:
        model = model_at(server.url, retries=0)
        gate = Limits(model)
        assert [ask(model, gate=gate)[0].status for _ in range(2)] == ["failed", "ok"]
    assert server.times[1] - server.times[0] >= 1


def test_four_workers_share_one_limit_and_lose_no_row():
    with chat_server(prompt) as server, ThreadPoolExecutor(4) as workers:
        model = model_at(server.url, requests_per_minute=1200)
        gate, start = Limits(model), time.monotonic()
        batches = list(workers.map(lambda _: ask(model, 8, gate=gate), range(4)))
    assert [reply.status for replies in batches for reply in replies] == ["ok"] * 32
    assert all(arrival - start >= n / 20 for n, arrival in enumerate(server.times))


def test_tokens_are_settled_by_real_usage():
    with chat_server(in_turn(Answer("fine", usage=(1, 1)))) as server:
        # Two estimates do not fit in the limit, so without settling each request would wait a minute.
        ask(model_at(server.url, tokens_per_minute=100), 5)
    assert server.times[-1] - server.times[0] < 30


def test_a_shared_gate_is_not_called_for_each_request_when_there_is_no_limit():
    class PausesOnly(Limits):
        async def admit(self, tokens):
            raise AssertionError

        settle = admit

    with chat_server(prompt) as server:
        model = model_at(server.url)
        assert len(ask(model, 20, gate=PausesOnly(model))) == 20
