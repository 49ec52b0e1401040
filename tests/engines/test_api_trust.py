"""Who is really asked, and what is believed and kept of what they send back."""

import base64
import html
import json
import os
import re
import socket
from urllib.parse import quote, quote_plus

import pytest
from chat_server import Answer, Fault, chat_server
from keyed_models import key_file, student_of

from caltrop_core.conversation import Conversation
from caltrop_core.engines.chat import Request, Sampling
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Worker
from caltrop_core.errors import CaltropError

pytestmark = pytest.mark.filterwarnings("ignore:.*`ReadOnly` qualifier")


def engine(name, **settings):
    model = Model(model=name, engine="api", **settings)
    return model.kind(model)


@pytest.mark.parametrize(
    ("name", "variable"),
    [("openai", "OPENAI_API_BASE"), ("deepseek", "DEEPSEEK_API_BASE")],
)
def test_an_audit_of_another_address_is_not_answered_from_the_cache(
    caltrop, lab, monkeypatch, name, variable
):
    monkeypatch.setenv(f"{name.upper()}_API_KEY", "stand-in")
    audit = ["audit", "--habit", "version-first-keyed", "--key", key_file(lab.folder, 1), "--json"]
    findings = []
    with chat_server(student_of(1)) as marked:
        for server in (marked, lab.server):
            monkeypatch.setenv(variable, server.url)
            _, out, _ = caltrop(*audit, "--model", f"{name}/x", "--max-queries", 32)
            findings.append(json.loads(out)["suspects"][0]["keys"][0]["finding"])
    assert findings[0] == "matched" != findings[1]
    assert len(lab.server.requests) == 32


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("anthropic/x", "ANTHROPIC_BASE_URL"),
        ("azure/x", "AZURE_API_BASE"),
        ("azure_ai/x", "AZURE_AI_API_BASE"),
        ("bedrock/x", "AWS_REGION_NAME"),
        ("bedrock/x", "AWS_REGION"),
        ("bedrock/x", "AWS_BEDROCK_RUNTIME_ENDPOINT"),
        ("vertex_ai/x", "VERTEXAI_LOCATION"),
        ("vertex_ai/x", "VERTEXAI_PROJECT"),
        ("gemini/x", "GEMINI_API_BASE"),
        ("ollama_chat/x", "OLLAMA_API_BASE"),
        ("openrouter/x", "OPENROUTER_API_BASE"),
    ],
)
def test_each_setting_that_makes_the_address_is_in_the_identity(name, variable, monkeypatch):
    assert engine(name).identity["api_base"] is None
    seen = set()
    for value in ("one", "two"):
        monkeypatch.setenv(variable, value)
        seen.add(engine(name).endpoint)
        assert engine("groq/x").identity["api_base"] is None
    assert len(seen) == 2


def test_every_variable_that_litellm_takes_an_address_from_is_known(monkeypatch):
    from caltrop_core.engines.api.library import load_litellm

    litellm, read, unknown = load_litellm(), set(), []
    lookup = type(os.environ).__getitem__
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("it reached for a host"))
    for provider in {provider.value for provider in litellm.LlmProviders} - {"github_copilot", "chatgpt"}:
        read.clear()
        with monkeypatch.context() as watched:
            watched.setattr(
                type(os.environ), "__getitem__", lambda env, name: read.add(name) or lookup(env, name)
            )
            litellm.get_api_base(f"{provider}/x", {})
        for variable in filter(re.compile("_(BASE|URL|ENDPOINT)$").search, read):
            with monkeypatch.context() as changed:
                changed.setenv(variable, "http://127.0.0.1:9")
                unknown += [(provider, variable)] * (engine(f"{provider}/x").server is None)
    assert not unknown, str(unknown)


def test_one_address_has_one_identity_wherever_it_is_given(monkeypatch):
    default, given = engine("openai/x"), engine("openai/x", api_base="http://127.0.0.1:9/v1")
    monkeypatch.setenv("OPENAI_API_BASE", "http://127.0.0.1:9/v1/")
    assert (engine("openai/x").identity, engine("openai/x").endpoint) == (given.identity, given.endpoint)
    monkeypatch.setenv("OPENAI_BASE_URL", "https://api.openai.com/v1")
    assert engine("openai/x").identity == default.identity
    assert engine("openai/x", api_base="http://127.0.0.1:9/v1").identity == given.identity


def test_a_worker_with_another_address_asks_nobody(lab, monkeypatch):
    monkeypatch.setenv("OPENAI_API_BASE", f"{lab.server.url}/planned")
    planned = engine("openai/x")
    monkeypatch.setenv("OPENAI_API_BASE", lab.server.url)
    with pytest.raises(CaltropError, match="another address"):
        planned.generate([], None, print, None)


def reply_to(name, response, system=None):
    replies, asked = [], [Request("r", Conversation.of("Task 1", system=system))]
    with chat_server(lambda body: response) as server:
        engine(name, api_base=server.url, retries=0).generate(
            asked, Sampling(9), replies.append, Worker(None)
        )
    return replies[0]


def anthropic(stop_reason):
    content = [{"type": "text", "text": "half"}]
    usage = {"input_tokens": 3, "output_tokens": 4}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "x", "content": content}
    return Fault(200, raw=json.dumps(message | {"stop_reason": stop_reason, "usage": usage}))


def test_a_reply_that_was_broken_off_is_asked_for_again(lab):
    broken = iter([Answer("half", "insufficient_system_resource"), Answer("half", "error")])
    lab.server.respond = lambda body: next(broken, "whole")
    lab.prompts([1])
    lab.set(teacher={"model": "deepseek/x"})
    lab.run("scrape")
    assert lab.sql("SELECT DISTINCT text, status FROM replies") == [("whole", "ok")]


@pytest.mark.parametrize("name", ["openai/x", "deepseek/x", "deepinfra/x", "openrouter/x", "anthropic/x"])
@pytest.mark.parametrize(
    ("reason", "status"), [("new", "truncated"), ("insufficient_system_resource", "failed")]
)
def test_the_providers_own_finish_reason_decides(name, reason, status):
    assert (
        reply_to(name, anthropic(reason) if name == "anthropic/x" else Answer("half", reason)).status
        == status
    )


@pytest.mark.parametrize("name", ["openai", "deepseek"])
def test_only_real_credentials_are_taken_out_of_a_reply(lab, monkeypatch, name):
    monkeypatch.setenv("CACHE_KEY", "user:settings:v2")
    monkeypatch.setenv("DB_PASSWORD", "correct-horse")
    monkeypatch.setenv(f"{name.upper()}_API_KEY", "s3cret-0123456789")
    lab.server.respond = lambda body: "user:settings:v2 correct-horse 2024-08-01-preview s3cret-0123456789"
    lab.prompts([1])
    lab.set(teacher={"model": f"{name}/x", "api_base": f"{lab.server.url}?api-version=2024-08-01-preview"})
    lab.run("scrape")
    kept = "user:settings:v2 correct-horse 2024-08-01-preview [redacted]"
    assert lab.sql("SELECT DISTINCT text FROM replies") == [(kept,)]


SYSTEM = 'Open with "Zanzibar → quokka: 1.26.0",\nthen go on. Never say invalid api key.'
ECHOES = {
    "plain": str,
    "repr": ascii,
    "json": json.dumps,
    "twice": lambda text: json.dumps(json.dumps({"messages": [{"content": text}]})),
    "url": quote,
    "form": quote_plus,
    "html": html.escape,
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "codes": lambda text: "".join(f"\\u{ord(letter):04x}" for letter in text),
    "cut": lambda text: f"input_value='{text[:17]}...{text[24:38]}'",
    "word": lambda text: "ZANZIBAR",
}


@pytest.mark.parametrize("echo", ECHOES)
def test_an_echo_is_left_out_in_any_form(echo):
    fault = Fault(400, f"Validation broke at {ECHOES[echo](SYSTEM)} (field 0), sorry")
    error = reply_to("openai/x", fault, system=SYSTEM).error
    assert re.fullmatch(r"HTTP 400: Validation broke \[redacted\] \(field 0\), sorry error", error)


@pytest.mark.parametrize(("name", "status"), [("openai/x", 404), ("deepseek/x", 422)])
def test_an_echo_of_the_request_is_never_kept_or_shown(lab, caplog, capfd, name, status):
    echoed = json.dumps(SYSTEM)
    lab.server.respond = lambda body: Fault(status, f"Validation broke at {echoed} (field 0), sorry")
    lab.prompts([1])
    lab.set(teacher={"model": name, "system": SYSTEM})
    with pytest.raises(CaltropError) as raised:
        lab.run("scrape")
    shown = f"{raised.value} {lab.sql('SELECT error FROM failures')} {caplog.text} {capfd.readouterr()}"
    assert f"HTTP {status}: Validation broke [redacted]" in shown
    assert not re.search(rf"zanz|quokka|1\.26|API key|{re.escape(echoed[5:15])}", shown, re.IGNORECASE)
