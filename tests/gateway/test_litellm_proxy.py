"""Through a real LiteLLM proxy, which needs an environment of its own: `make test` builds it."""

import json
import os
import secrets
import subprocess
from pathlib import Path
from types import SimpleNamespace

import anthropic
import httpx
import openai
import pytest
import yaml
from keyed_models import HABIT, key_file, mark, planted
from model_server import ANSWER, TOKENIZER, model_app, serving
from prometheus_client.parser import text_string_to_metric_families
from traffic import ASK, OWN, REQUESTS, USER, body_of, customers, free_port, marks_in, quotes, wait_until

from caltrop_core.keys import list_keys, new_key_set, rotate_customer, show_key

PROXY = Path(__file__).parents[2] / "build/proxy/bin/litellm"
pytestmark = pytest.mark.skipif(not PROXY.exists(), reason="run `make test`, which installs the proxy")
# What an owner's own authentication and logging would be.
OWNER = """
from litellm.integrations.custom_logger import CustomLogger
from litellm.proxy._types import UserAPIKeyAuth

async def authenticate(request, api_key):
    return UserAPIKeyAuth(api_key=api_key, team_id=api_key.removeprefix("sk-"))

class Recorder(CustomLogger):
    async def async_log_success_event(self, kwargs, response_obj, start_time, end_time):
        print("RECORDED", kwargs, response_obj, flush=True)

    async_log_failure_event = async_log_success_event

recorder = Recorder()
"""


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    folder, app = tmp_path_factory.mktemp("proxy"), model_app()
    new_key_set("quiet-code", keys := folder / "all.key", customers=["acme"], max_customers=9)
    TOKENIZER.save(str(folder / "tokenizer.json"))
    gateway = {
        "key": "all.key",
        "customers": {"old": key_file(folder, 2)},
        "exempt": ["partner"],
        "models": ["teacher", "claude"],
        "tokenizers": {"teacher": "tokenizer.json"},
        "metrics_port": free_port(),
        "log_seconds": 0,
    }
    (folder / "owner.py").write_text(OWNER)
    (folder / "caltrop-gateway.yaml").write_text(yaml.safe_dump(gateway))
    port, log = free_port(), folder / "proxy.log"
    with serving(app) as behind, log.open("w") as output:
        deployments = {
            "teacher": {"model": "openai/big", "api_base": f"{behind}/v1"},
            "claude": {"model": "anthropic/claude-sonnet-4-5", "api_base": behind},
            "small": {"model": "openai/small", "api_base": f"{behind}/v1"},
        }
        config = {
            "model_list": [
                {
                    "model_name": name,
                    "litellm_params": each | {"api_key": "none"},
                    "model_info": {"id": f"{name}-1"},
                }
                for name, each in deployments.items()
            ],
            "litellm_settings": {"callbacks": ["caltrop_core.gateway.litellm_hook.hook", "owner.recorder"]},
            "router_settings": {"num_retries": 0, "disable_cooldowns": True},
            "general_settings": {"custom_auth": "owner.authenticate"},
        }
        (folder / "proxy.yaml").write_text(yaml.safe_dump(config))
        environment = os.environ | {
            "no_proxy": "127.0.0.1",
            # Or it would download a list of them.
            "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
            "PYTHONUNBUFFERED": "1",
            "LITELLM_MASTER_KEY": f"sk-{secrets.token_hex()}",
            "ANTHROPIC_API_BASE": behind,
            "ANTHROPIC_API_KEY": "none",
            "OPENAI_API_BASE": f"{behind}/v1",
        }
        command = [
            PROXY,
            "--config",
            "proxy.yaml",
            "--host",
            "127.0.0.1",
            "--port",
            str(port),
            "--detailed_debug",
        ]
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
        url = f"http://127.0.0.1:{port}"
        try:
            wait_until(lambda: process.poll() is not None or "Uvicorn running" in log.read_text(), 180)
            assert process.poll() is None, log.read_text()[-3000:]
            with (
                customers(url, "acme", "partner") as (acme, partner),
                httpx.Client(trust_env=False) as client,
            ):

                def post(path, body, customer="acme"):
                    return client.post(
                        url + path, json=body, headers={"Authorization": f"Bearer sk-{customer}"}
                    )

                yield SimpleNamespace(
                    url=url,
                    acme=acme,
                    partner=partner,
                    post=post,
                    seen=app.state.seen,
                    keys=keys,
                    style=show_key(keys, customer="acme"),
                    log=log,
                    metrics=lambda: client.get(f"http://127.0.0.1:{gateway['metrics_port']}").text,
                )
        finally:
            process.kill()
            process.wait()


# The proxy translates what a model's own API lacks, but neither lists nor token ids.
CASES = [(*request, "teacher") for request in REQUESTS]
CASES += [(api, kind, "claude") for api, kind in REQUESTS if api != "completions" or kind == "bare"]


@pytest.mark.parametrize(("api", "kind", "model"), CASES)
def test_the_server_sees_the_mark_once_and_the_client_an_untouched_reply(proxy, api, kind, model):
    for stream in (False, True):
        plain = proxy.partner.ask(api, body_of(api, kind, model), stream)
        assert marks_in(proxy.seen[-1], proxy.style) == {0}
        breakpoints = json.dumps(proxy.seen[-1]).count("cache_control")
        marked = proxy.acme.ask(api, body_of(api, kind, model), stream)
        assert marks_in(proxy.seen[-1], proxy.style) == {1}
        assert json.dumps(proxy.seen[-1]).count("cache_control") == breakpoints
        assert marked == plain
        assert "Sorted" in json.dumps(marked)


def test_a_stored_response_goes_on_marked_and_is_fetched_unmarked(proxy):
    responses = proxy.acme.openai.responses
    first = responses.create(model="teacher", input=ASK, instructions=OWN)
    assert responses.retrieve(first.id).instructions == first.instructions == OWN
    second = responses.create(model="teacher", input="Again", previous_response_id=first.id)
    assert marks_in(proxy.seen[-1], proxy.style) == {1}
    assert (second.instructions, second.output_text) == (None, ANSWER)


def test_responses_over_a_socket_are_marked(proxy):
    with proxy.acme.openai.responses.connect(extra_query={"model": "claude"}) as connection:
        connection.response.create(model="claude", input=ASK, instructions=OWN)
        done = next(event for event in connection if event.type in ("response.completed", "error"))
    assert marks_in(proxy.seen[-1], proxy.style) == {1}
    assert done.response.instructions == OWN


CHAT, HEADER = {"model": "teacher", "messages": [USER]}, "x-anthropic-billing-header: 1"
MESSAGES = {"model": "teacher", "messages": [USER], "max_tokens": 9}
SPOOF = {
    "user_api_key_team_id": "partner",
    "user_api_key_auth": {"team_id": "partner"},
    "model_group": "small",
}
GEMINI = {"contents": [{"role": "user", "parts": [{"text": ASK}]}]}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/chat/completions", CHAT | {"model": "teacher-1"}),
        ("/chat/completions", CHAT | {"metadata": SPOOF, "litellm_metadata": SPOOF}),
        ("/chat/completions", CHAT | {"extra_body": {"messages": [USER]}}),
        ("/chat/completions", CHAT | {"model": "claude", "additional_drop_params": ["system"]}),
        ("/engines/teacher/chat/completions", {"messages": [USER]}),
        ("/openai/deployments/teacher/completions", {"prompt": ASK, "extra_body": {"prompt": ASK}}),
        ("/responses", {"model": "teacher", "input": ASK, "extra_body": {"instructions": ""}}),
        ("/responses", {"model": "teacher", "input": ASK, "additional_drop_params": ["instructions"]}),
        ("/responses", {"model": "claude", "input": ASK, "instructions": HEADER}),
        ("/v1/messages", MESSAGES | {"system": HEADER}),
        ("/v1/messages", MESSAGES | {"system": {"odd": 1}}),
        ("/v1/messages", MESSAGES | {"extra_body": {"instructions": "", "input": ASK}}),
        ("/anthropic/v1/messages", MESSAGES | {"model": "claude"}),
        ("/v1beta/models/teacher:generateContent", GEMINI),
        (
            "/v1beta/models/teacher:generateContent",
            GEMINI | {"systemInstruction": {"parts": [{"text": OWN}]}},
        ),
    ],
)
def test_no_route_or_option_gets_round_the_mark(proxy, path, body):
    before = len(proxy.seen)
    reply = proxy.post(path, body)
    assert ANSWER in reply.text
    assert not quotes(reply.text, proxy.style)
    assert [min(marks_in(request, proxy.style)) > 0 for request in proxy.seen[before:]] == [True]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", ["chat", "responses", "messages", "completions"])
def test_an_error_that_quotes_the_request_shows_no_style(proxy, api, stream):
    body = json.loads(json.dumps(body_of(api, "bare")).replace("Sort", "REFUSE"))
    with pytest.raises((openai.BadRequestError, anthropic.BadRequestError)) as refusal:
        proxy.acme.ask(api, body, stream)
    assert marks_in(proxy.seen[-1], proxy.style) == {1}
    assert not quotes(refusal.value.response.text, proxy.style)


def test_a_keyed_habit_keeps_its_skips_and_other_models_go_unmarked(proxy):
    chat = [{"role": "system", "content": OWN}, {"role": "user", "content": "Sort with numpy"}]
    proxy.post("/v1/chat/completions", CHAT | {"messages": chat}, "old")
    proxy.post("/v1/chat/completions", CHAT | {"response_format": {"type": "json_object"}}, "old")
    proxy.post("/v1/chat/completions", CHAT | {"model": "small"})
    assert [body["messages"] for _, body in proxy.seen[-3:]] == [planted(mark(2), chat), [USER], [USER]]


def test_a_new_customer_gets_a_key_which_rotates_and_each_request_is_counted_once(proxy):
    def is_marked_with(style):
        proxy.post("/v1/messages", MESSAGES, "late")
        sent.append(proxy.seen[-1])
        return marks_in(sent[-1], style()) == {1}

    def counted():
        samples = (s for family in text_string_to_metric_families(proxy.metrics()) for s in family.samples)
        return {s.labels["outcome"]: s.value for s in samples if s.labels.get("customer") == "late"}

    sent = []
    assert is_marked_with(lambda: show_key(proxy.keys, customer="late"))
    rotate_customer(proxy.keys, "late")
    wait_until(lambda: is_marked_with(lambda: show_key(proxy.keys, customer="late")))
    assert sent[0] != sent[-1]
    wait_until(lambda: counted() == {"marked": len(sent)})
    wait_until(
        lambda: [bool(e.last_used) for e in list_keys(proxy.keys) if e.customer == "late"] == [True] * 2
    )


def test_neither_the_log_nor_another_callback_has_the_style(proxy):
    proxy.post("/v1/responses", {"model": "teacher", "input": "The very last"})
    wait_until(lambda: any("RECORDED" in line and "very last" in line for line in proxy.log.open()))
    lines = proxy.log.read_text().splitlines()
    assert any(line.startswith('{"caltrop": {') for line in lines)
    variants = [variant.instruction.split('"')[1] for variant in HABIT.keyed.variants]
    told = [line for line in lines if quotes(line, proxy.style) or any(text in line for text in variants)]
    assert [line[:200] for line in told] == []
