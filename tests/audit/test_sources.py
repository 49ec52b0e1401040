"""A bundle says what was asked and when, and holds no credential."""

import json
from datetime import UTC, datetime, timedelta
from importlib.metadata import version

import pytest
from chat_server import Answer
from keyed_models import key_file, student_of

import caltrop
from caltrop_core.engines.api.address import public_address_of
from caltrop_core.engines.config import Model

SECRET = "sk-0123456789abcdefghij"


def evidence(bundle):
    lines = [json.loads(line)["answer"] for line in (bundle / "answers.jsonl").read_text().splitlines()]
    return json.loads((bundle / "audit.json").read_text()), lines, (bundle / "audit.html").read_text()


# The first is sent as it is, and LiteLLM translates the second.
@pytest.mark.parametrize("name", ["openai/suspect", "deepseek/suspect"])
def test_an_endpoint_is_named_with_what_it_said_of_itself_and_when(lab, monkeypatch, name):
    monkeypatch.setenv("THEIR_KEY", SECRET)
    said, student = {"model": "<b>v2", "system_fingerprint": f"fp_7 {SECRET}"}, student_of(1)
    lab.server.respond, keys = lambda body: Answer(student(body), about=said), [key_file(lab.folder, 1)]
    base = lab.server.url.replace("/v1", "/hunter2/v1")
    models = [{"model": name, "engine": "api", "api_base": base, "api_key_env": "THEIR_KEY"}]
    first = caltrop.audit(models=models, key_files=keys, store=lab.store)
    manifest, lines, page = evidence(first.bundle)
    source = manifest["sources"][name]
    assert (manifest["release"], source["endpoint"]) == (version("caltrop"), base.replace("hunter2", "***"))
    assert [(c["served_by"], c["fingerprint"], c["count"]) for c in source["calls"]] == [
        ("<b>v2", "fp_7 [redacted]", 32)
    ]
    now = datetime.now(UTC).replace(tzinfo=None)
    assert all(now - datetime.fromisoformat(line["answered_at"]) < timedelta(minutes=5) for line in lines)
    assert all(text in page for text in (source["endpoint"], "&lt;b&gt;v2", "fp_7", manifest["release"]))
    kept = "".join(path.read_text() for path in first.bundle.iterdir())
    assert (SECRET in kept, "hunter2" in kept) == (False, False)

    with lab.store.writing() as connection:
        connection.execute("UPDATE replies SET answered_at = '2020-02-03 04:05:06'")
    again = caltrop.audit(models=models, key_files=keys, store=lab.store)
    _, lines, page = evidence(again.bundle)
    assert ({line["answered_at"] for line in lines}, len(lab.server.requests)) == (
        {"2020-02-03 04:05:06"},
        32,
    )
    assert "at 2020-02-03 04:05 UTC" in page
    assert caltrop.verify(again.bundle, keys).verified


@pytest.mark.parametrize(
    ("base", "public"),
    [
        ("https://me:p%40ss@llm.example:8443/v1/?api-key=abc#frag", "https://llm.example:8443/v1/"),
        ("https://me:p@ss@llm.example/token/openai/v1beta", "https://llm.example/***/openai/v1beta"),
        ("llm.example/secret?key=abc", "llm.example/***"),
        (None, "https://api.openai.com/v1"),
    ],
)
def test_no_part_of_an_address_that_can_hold_a_token_is_published(monkeypatch, base, public):
    for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
        monkeypatch.delenv(name, raising=False)
    assert public_address_of(Model(model="openai/x", engine="api", api_base=base)) == public
