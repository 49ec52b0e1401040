import json
from types import SimpleNamespace

import anthropic
import httpx
import openai
import pytest
from fastapi.testclient import TestClient
from model_server import ANSWER, model_app, serving
from traffic import ASK, IDS, OWN, REQUESTS, USER, body_of, customers, marks_in, quotes

from caltrop_core.gateway import GatewaySettings, Planter, PlantingMiddleware
from caltrop_core.gateway.echo import WITHHELD, Echo
from caltrop_core.keys import new_key_set, show_key

CHAT = {"model": "teacher", "messages": [USER]}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    folder, app = tmp_path_factory.mktemp("middleware"), model_app()
    new_key_set("quiet-code", keys := folder / "all.key", customers=["acme"])
    (file := folder / "gateway.yaml").write_text(
        "key: all.key\nexempt: [partner]\nmodels: [teacher]\n"
        "customer_header: X-Customer\nmax_body_bytes: 100000"
    )
    # As vLLM adds it: by its class alone.
    app.add_middleware(PlantingMiddleware)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CALTROP_GATEWAY", str(file))
        with (
            serving(app) as url,
            customers(url, "acme", "partner") as (acme, partner),
            httpx.Client(base_url=url, headers={"x-customer": "acme"}, trust_env=False) as client,
        ):
            layer = app.middleware_stack
            while not isinstance(layer, PlantingMiddleware):
                layer = layer.app
            planter, style = layer.planter, show_key(keys, customer="acme")
            yield SimpleNamespace(
                acme=acme,
                partner=partner,
                client=client,
                seen=app.state.seen,
                style=style,
                planter=planter,
                keys=keys,
            )
    planter.close()


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("api", "kind"), REQUESTS)
def test_the_server_sees_the_mark_once_and_the_client_an_untouched_reply(gateway, api, kind, stream):
    plain = gateway.partner.ask(api, body_of(api, kind), stream)
    assert gateway.seen[-1][1] == body_of(api, kind) | {"stream": stream}
    marked = gateway.acme.ask(api, body_of(api, kind), stream)
    assert marks_in(gateway.seen[-1], gateway.style) == {1}
    assert marked == plain
    assert "Sorted" in json.dumps(marked)


@pytest.mark.parametrize("stream", [False, True])
def test_a_reply_without_an_echo_keeps_its_very_bytes(gateway, stream):
    marked, plain = (
        gateway.client.post(
            "/v1/chat/completions", json=CHAT | {"stream": stream}, headers={"x-customer": name}
        )
        for name in ("acme", "partner")
    )
    assert marked.content == plain.content


def test_stored_responses_sockets_and_token_counts_show_no_style(gateway):
    responses = gateway.acme.openai.responses
    first = responses.create(model="teacher", input=ASK, instructions=OWN, previous_response_id="resp_0")
    assert responses.retrieve(first.id).instructions == first.instructions == OWN
    with responses.connect() as connection:
        connection.response.create(model="teacher", input=ASK)
        done = next(event for event in connection if event.type == "response.completed")
    assert [marks_in(request, gateway.style) for request in gateway.seen[-2:]] == [{1}, {1}]
    assert done.response.instructions is None
    marked, plain = (each.anthropic.messages.count_tokens(**CHAT) for each in (gateway.acme, gateway.partner))
    assert marked == plain
    reply = gateway.client.post("/v1/chat/completions", json=CHAT | {"return_token_ids": True})
    assert reply.json()["prompt_token_ids"] is None


@pytest.mark.parametrize("api", ["chat", "responses", "messages", "completions"])
@pytest.mark.parametrize(("trigger", "shown"), [("REFUSE WHOLE", "Too odd"), ("REFUSE", WITHHELD)])
def test_an_error_keeps_what_it_can_and_shows_no_style(gateway, api, trigger, shown):
    body = json.loads(json.dumps(body_of(api, "bare")).replace("Sort", trigger))
    with pytest.raises((openai.BadRequestError, anthropic.BadRequestError)) as refusal:
        gateway.acme.ask(api, body)
    assert shown in refusal.value.response.text
    assert not quotes(refusal.value.response.text, gateway.style)


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("/v1/chat/completions", json.dumps({"messages": [USER]}).encode()),
        (
            "/v1/chat/completions",
            json.dumps(CHAT | {"model": "TEACHER", "system": "", "max_tokens": 9}).encode(),
        ),
        ("/v1/chat/completions", json.dumps(CHAT).encode("utf-16")),
        ("/v1/chat/completions", b'{"messages": [], "messages": [{"role": "user", "content": "\\ud800"}]}'),
        ("/v1/chat/%63ompletions", iter([b'{"messages": [{"role": "us', b'er", "content": "Hi"}]}'])),
    ],
)
def test_no_spelling_of_a_request_gets_round_the_mark(gateway, path, content):
    assert ANSWER in gateway.client.post(path, content=content).text
    assert gateway.seen[-1][1]["messages"][0] == {"role": "system", "content": gateway.style}


def test_a_malformed_body_goes_on_as_it_is_and_one_over_the_limit_is_refused(gateway):
    before = gateway.planter.counts
    assert (
        gateway.client.post("/v1/messages", content=b"{oops").json()["error"]["message"].endswith("b'{oops'")
    )
    with pytest.raises(openai.APIStatusError, match="limit of 100,000 bytes") as refusal:
        gateway.acme.ask("completions", {"model": "teacher", "prompt": ASK + " " * 100_000})
    assert refusal.value.status_code == 413
    assert gateway.partner.ask("completions", {"model": "teacher", "prompt": ASK + " " * 100_000})
    changed = {name: n - before.get(name, 0) for name, n in gateway.planter.counts.items()}
    assert {name for name, n in changed.items() if n == 1} == {
        "skipped_error",
        "refused_too_large",
        "skipped_exempt",
    }


def test_a_failure_in_hiding_fails_no_request_and_is_counted(gateway, monkeypatch):
    monkeypatch.setattr(Echo, "hide", lambda *_, **__: 1 / 0)
    reply = gateway.acme.openai.responses.create(model="teacher", input=ASK, instructions=OWN)
    assert (reply.output_text, reply.instructions, gateway.planter.faults) == (ANSWER, OWN, {"echo": 1})


def test_an_app_names_its_own_customers_and_routes(gateway):
    async def customer(scope):
        return {b"a": "acme"}[scope["query_string"]]

    async def app(scope, receive, send):
        seen.append(json.loads((await receive())["body"]))
        await send({"type": "http.response.start", "status": 404 if scope["path"] == "/tokenize" else 200})
        await send({"type": "http.response.body", "body": b"{}"})

    seen, planter = [], Planter(GatewaySettings(key=str(gateway.keys), routes={"/ask": "chat"}))
    client = TestClient(PlantingMiddleware(app, planter, customer=customer))
    for path in ("/ask?a", "/ask?unknown", "/invocations?a", "/other?a"):
        client.post(path, json=CHAT)
    styles = [gateway.style, show_key(gateway.keys), gateway.style, ASK]
    assert [body["messages"][0]["content"] for body in seen] == styles
    client.post("/invocations?a", json={"messages": 7, "prompt": ASK})
    assert seen[-1] == {"prompt": f"{gateway.style}\n\n{ASK}"}
    # With no tokenizer, here or in the app, token ids cannot be marked.
    client.post("/v1/completions?a", json={"prompt": IDS})
    assert seen[-1] == {"prompt": IDS}
    assert planter.counts == {"marked": 4, "skipped_endpoint": 1, "skipped_tokens": 1}
    assert planter.faults == {"customer": 1}
