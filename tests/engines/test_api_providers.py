"""Each provider's own protocol, with no setting but the model's name."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pytest
from chat_server import Answer, Fault, chat_server
from keyed_models import key_file, student_of
from provider_servers import CACHED_TOKENS, PROVIDERS, Rejected

from caltrop_core.conversation import Conversation
from caltrop_core.engines.budget import LocalBudget, OverBudgetError
from caltrop_core.engines.chat import Request, Sampling
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Worker
from caltrop_core.errors import InputError
from caltrop_core.store.files import Files

pytestmark = pytest.mark.filterwarnings("ignore:.*`ReadOnly` qualifier")

every_provider = pytest.mark.parametrize("name", PROVIDERS)
NEWEST = {
    "openai": "openai/gpt-5",
    "anthropic": "anthropic/claude-opus-4-7",
    "gemini": "gemini/gemini-3.6-flash",
    "deepseek": "deepseek/deepseek-reasoner",
    "openrouter": "openrouter/maker/newest",
}
SAMPLING = Sampling(50, temperature=0.7)
PRICE = {"input": 1e6, "output": 1e6}


def engine(name, **settings):
    model = Model(model=name, engine="api", **settings)
    return model.kind(model)


def ask(name, *chats, sampling=SAMPLING, budget=None, files=None, replies=None, **settings):
    replies = [] if replies is None else replies
    asked = [Request(f"r{n}", chat) for n, chat in enumerate(chats or [Conversation.of("Sort a list")])]
    engine(name, **settings).generate(asked, sampling, replies.append, Worker(files, budget=budget))
    return replies


def prompts(count):
    return [Conversation.of(f"Task {n}") for n in range(count)]


@every_provider
def test_its_newest_model_is_scraped_through_refusals_and_errors(lab, serve, name):
    provider = serve(name, thinks=1500, refuses=["temperature"])
    provider.rejections = [provider.error(429, "Slow down."), provider.error(529, "Overloaded.")]
    lab.prompts(range(3), "A FORBIDDEN task")
    lab.set(teacher={"model": NEWEST[name], "api_base": None})
    lab.run("scrape")
    assert lab.sql("SELECT status, count(*) FROM replies GROUP BY ALL ORDER BY ALL") == [
        ("ok", 6),
        ("refused", 2),
    ]
    assert lab.sql("SELECT count(*) FROM replies WHERE text LIKE 'Library version%```'") == [(3,)]
    # The others keep it to themselves.
    shown = 6 * (name not in ("openai", "gemini"))
    assert lab.sql("SELECT count(*) FROM replies WHERE reasoning LIKE 'hmm%' AND status = 'ok'") == [(shown,)]
    sent = len(provider.bodies)
    lab.run("scrape")
    assert len(provider.bodies) == sent


@every_provider
def test_a_suspect_that_reasons_for_2000_tokens_is_found(caltrop, lab, serve, name):
    serve(name, student_of(1), thinks=2000)
    key = key_file(lab.folder, 1)
    code, out, _ = caltrop(
        "audit", "--habit", "version-first-keyed", "--key", key, "--model", f"{name}/suspect", "--json"
    )
    [suspect] = json.loads(out)["suspects"]
    assert (code, suspect["keys"][0]["finding"]) == (0, "matched")


@every_provider
def test_a_bad_key_stops_the_run(serve, monkeypatch, name):
    serve(name)
    monkeypatch.setenv(f"{name.upper()}_API_KEY", "wrong")
    with pytest.raises(InputError, match="Check the API key"):
        ask(f"{name}/x")


@pytest.mark.parametrize(
    ("name", "batch"), [*((n, False) for n in PROVIDERS), ("openai", True), ("anthropic", True)]
)
def test_tool_calls_come_back_and_go_out_again_with_their_results(serve, tmp_path, name, batch):
    provider, how = serve(name, lambda body: "It rains."), {"batch": batch, "files": Files(str(tmp_path))}
    parameters = {"type": "object", "properties": {"city": {"type": "string"}}}
    tools = [
        {
            "type": "function",
            "function": {"name": "sky.look", "description": "Look.", "parameters": parameters},
        }
    ]
    turns = [*Conversation.of("Hello", system="Be brief.").messages, {"role": "assistant", "content": "Hi."}]
    turns.append({"role": "user", "content": "The weather?"})
    [called] = ask(f"{name}/x", Conversation(turns, tools), **how)
    [call] = called.tool_calls
    assert (called.status, called.text, call["function"]["name"]) == ("ok", "", "sky.look")
    assert json.loads(call["function"]["arguments"]) == {"city": "Oslo"}

    turns.append({"role": "assistant", "content": "", "reasoning": "Look it up.", "tool_calls": [call]})
    turns.append({"role": "tool", "content": "drizzle", "tool_call_id": call["id"]})
    before, how["files"] = json.dumps([turns, tools]), Files(str(tmp_path / "second"))
    assert [reply.text for reply in ask(f"{name}/x", Conversation(turns, tools), **how)] == ["It rains."]
    assert all(part in json.dumps(provider.bodies[-1]) for part in ("Be brief.", "Hi.", "Oslo", "drizzle"))
    assert json.dumps([turns, tools]) == before


@every_provider
def test_cached_input_has_its_own_price(serve, name):
    serve(name, lambda body: "one two")
    [reply] = ask(f"{name}/x", price={"input": 1e6, "cached_input": 1e5, "output": 1e7})
    assert reply.dollars == pytest.approx(3 - CACHED_TOKENS + CACHED_TOKENS / 10 + 20)


def test_the_listed_price_has_one_for_cached_input():
    price = engine("openai/gpt-4o").price
    assert price.of(1000, 0, cached=1000) == pytest.approx(price.of(1000, 0) / 2)


def test_geminis_delay_is_obeyed(serve):
    provider = serve("gemini")
    delay = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.7s"}
    ask("gemini/x")
    provider.rejections, start = (
        [provider.error(429, "You exceeded your current quota.", delay)],
        time.monotonic(),
    )
    assert ask("gemini/x")[0].status == "ok"
    assert time.monotonic() - start >= 0.7


@pytest.mark.parametrize(("code", "status"), [(502, "ok"), (403, "refused")])
def test_an_error_that_openrouter_sends_with_a_200_is_read(serve, code, status):
    provider = serve("openrouter")
    provider.rejections = [Rejected(200, provider.error(code, "Failed", flagged_input="x").args[1])]
    assert ask("openrouter/x")[0].status == status


@pytest.mark.parametrize(
    ("name", "sampling", "left_out"),
    [
        ("openai/gpt-5", Sampling(9, 0.7, 0.9), {"temperature", "top_p"}),
        ("openai/o3", Sampling(9, 1, 0.9), {"top_p"}),
        ("anthropic/claude-opus-4-7", Sampling(9, 0), {"temperature"}),
        ("gemini/gemini-3.6-flash", Sampling(9, 1), {"temperature"}),
        ("openai/gpt-5", Sampling(9, 1), set()),
        ("openai/gpt-5.1", Sampling(9, 0.7), set()),
        ("openai/gpt-4o", Sampling(9, 0.7, 0.9), set()),
        ("deepseek/deepseek-reasoner", Sampling(9, 0.7), set()),
    ],
)
def test_settings_known_to_be_refused_are_neither_sent_nor_hashed(serve, name, sampling, left_out):
    provider = serve(name.partition("/")[0], refuses=left_out)
    assert engine(name).sent(sampling) == {k: v for k, v in asdict(sampling).items() if k not in left_out}
    assert (ask(name, sampling=sampling)[0].status, len(provider.bodies)) == ("ok", 1)


@pytest.mark.parametrize(
    ("name", "refuses", "sent"),
    [
        ("openai", ["temperature", "seed", "max_tokens"], {"max_tokens": 50, "top_p": 0.9}),
        ("anthropic", [], {"max_tokens": 50, "temperature": 0.7}),
        ("deepseek", [], None),
    ],
)
def test_a_refused_setting_is_dropped_for_the_shard_and_each_reply_says_so(serve, name, refuses, sent):
    provider = serve(name, refuses=refuses)
    chats = [Conversation.of("Convert a temperature")] * 4
    replies = ask(f"{name}/x", *chats, sampling=Sampling(50, 0.7, 0.9), concurrency=1, retries=0)
    assert [(reply.status, reply.sent) for reply in replies] == [("ok", sent)] * 4
    assert len(provider.bodies) == 4 + len(refuses) + (name == "anthropic")


def test_an_error_that_only_echoes_a_setting_does_not_drop_it():
    with chat_server(lambda body: Fault(400, f"Cannot take {json.dumps(body)}, not allowed")) as server:
        assert (ask("openai/x", api_base=server.url)[0].status, len(server.requests)) == ("failed", 1)


@pytest.mark.parametrize("name", ["openai/x", "openai/gpt-5.1", "openrouter/x"])
@pytest.mark.parametrize("is_given", [True, False])
def test_options_reach_the_provider_and_are_hashed(serve, name, is_given):
    provider = serve(name.partition("/")[0])
    settings = {"api_base": os.environ[provider.variable]} if is_given else {}
    options = {"reasoning_effort": "low", "top_k": 5, "extra_body": {"min_p": 0.1}}
    ask(name, options=options, **settings)
    [body] = provider.bodies
    assert body.items() >= {"reasoning_effort": "low", "top_k": 5, "min_p": 0.1}.items()
    assert (body.get("max_tokens") or body["max_completion_tokens"]) == 50 + 8192
    assert engine(name, options=options).identity != engine(name).identity


def test_claude_gets_room_to_think_only_when_told_to_think(serve):
    provider = serve("anthropic")
    ask("anthropic/claude-sonnet-4-5")
    [reply] = ask("anthropic/claude-sonnet-4-5", options={"reasoning_effort": "low"})
    assert (provider.paid[0]["max_tokens"], provider.paid[1]["thinking"]["type"]) == (50, "enabled")
    assert reply.sent == {"max_tokens": 50 + 8192, "top_p": 1}


@pytest.mark.parametrize(
    "option",
    [
        "model",
        "messages",
        "api_base",
        "base_url",
        "api_key",
        "extra_headers",
        "n",
        "mock_response",
        "aws_region_name",
    ],
)
def test_an_option_cannot_change_who_is_asked_what(serve, option):
    provider = serve("deepseek")
    for options in [{option: "x"}] + [{"extra_body": {option: "x"}}] * (option != "mock_response"):
        with pytest.raises(InputError, match=f"cannot set {option}"):
            ask("deepseek/x", options=options)
    assert provider.bodies == []


@pytest.mark.parametrize(
    "answer",
    [
        Answer("4", message={"reasoning_content": None, "reasoning": "2 + 2"}),
        Answer("4", message={"reasoning_details": [{"type": "reasoning.text", "text": "2 + 2"}]}),
        Answer("<think>\n2 + 2\n</think>\n\n4"),
        Answer("2 + 2\n</think>\n4"),
        Answer(message={"content": [{"type": "thinking", "thinking": [{"text": "2 + 2"}]}, {"text": "4"}]}),
    ],
)
def test_reasoning_comes_back_apart_however_it_is_marked(answer):
    with chat_server(lambda body: answer) as server:
        [reply] = ask("openai/x", api_base=server.url)
    assert (reply.text, reply.reasoning) == ("4", "2 + 2")


@pytest.mark.parametrize(
    ("cut", "limits"),
    [
        (Answer(None, "length"), [50, 8242, 8242]),
        (Answer("<think>So", "length"), [50, 8242, 8242]),
        (Answer("<think>So</think>The", "length"), [50, 8242, 8242]),
        (Answer("The", "length", {"reasoning": "So"}), [50, 8242, 8242]),
        (Answer("<think>\n</think>The", "length"), [50, 50]),
        (Answer("The", "length"), [50, 50]),
    ],
)
def test_a_reply_cut_by_its_reasoning_is_asked_for_once_more_and_both_are_charged(cut, limits):
    cut.usage = (1, 9)
    with chat_server(lambda body: cut) as server:
        replies = ask("openai/x", *prompts(2), api_base=server.url, concurrency=1, price=PRICE)
    assert [body["max_tokens"] for body in server.requests] == limits
    assert [(r.status, r.dollars) for r in replies] == [
        ("truncated", 10 * len(limits) - 10),
        ("truncated", 10),
    ]


def test_the_room_for_reasoning_shrinks_to_fit_a_small_context():
    too_long = Fault(
        400, "'max_tokens' or 'max_completion_tokens' is too large. The maximum context length is 4096."
    )

    def respond(body):
        return (
            too_long
            if body["max_tokens"] > 4000
            else "fine"
            if body["max_tokens"] > 50
            else Answer(None, "length")
        )

    with chat_server(respond) as server:
        [reply] = ask("openai/x", api_base=server.url)
    assert (reply.text, reply.sent["max_tokens"]) == ("fine", 50 + 2048)


def test_the_cap_stays_hard_with_reasoning_and_the_forecast_bounds_the_cost(serve):
    provider, replies = serve("deepseek", thinks=10**6), []
    settings = {"price": {"input": 0, "output": 1e6}, "reasoning_tokens": 1000}
    with pytest.raises(OverBudgetError):
        ask("deepseek/x", *prompts(8), budget=LocalBudget(5000), replies=replies, **settings)
    assert 5000 - 1050 < sum(body["max_tokens"] for body in provider.paid) <= 5000
    assert (
        max(r.dollars for r in replies)
        == engine("deepseek/x", **settings).most_dollars(prompts(1), SAMPLING)
        == 1100
    )


@pytest.mark.parametrize("name", ["openai/x", "deepseek/x"])
def test_threads_share_one_budget_and_none_gives_up_while_refunds_are_to_come(name):
    budget, price = LocalBudget(50 + 4 * 10), {"input": 0, "output": 1e6}
    with (
        chat_server(lambda body: Answer("fine", usage=(1, 1), delay=0.005)) as server,
        ThreadPoolExecutor(4) as pool,
    ):
        shards = pool.map(
            lambda _: ask(name, *prompts(10), api_base=server.url, price=price, budget=budget), range(4)
        )
        assert [len(replies) for replies in shards] == [10] * 4
        with pytest.raises(OverBudgetError):
            ask(name, *prompts(2), api_base=server.url, price=price, budget=budget)
    assert len(server.requests) == 41
