"""Through a real LiteLLM proxy, which needs an environment of its own: `make test` builds it."""

import json
import os
import secrets
import socket
import subprocess
import time
from pathlib import Path

import httpx
import pytest
import yaml
from keyed_models import HABIT, key_file, mark, planted

from caltrop_core.conversation import Conversation

PROXY = Path(__file__).parents[2] / "build/proxy/bin/litellm"
CHATS = (Conversation.of(f"Sort with {cell}", system="Be brief.").messages for cell in HABIT.keyed.cells)
CHAT = next(chat for chat in CHATS if planted(mark(1), chat) != planted(mark(2), chat))
# What an owner's own authentication and logging would be.
OWNER = """
from litellm.integrations.custom_logger import CustomLogger
from litellm.proxy._types import UserAPIKeyAuth

async def authenticate(request, api_key):
    return UserAPIKeyAuth(api_key=api_key, team_id=api_key.removeprefix("sk-"))

class Recorder(CustomLogger):
    async def async_log_success_event(self, kwargs, response_obj, start_time, end_time):
        print("RECORDED", kwargs, flush=True)

recorder = Recorder()
"""


@pytest.mark.skipif(not PROXY.exists(), reason="run `make test`, which installs the proxy")
def test_a_real_proxy_marks_requests_streams_replies_and_logs_no_variant(lab):
    lab.server.respond = lambda body: "Sorted it"
    deployment = {"model": "openai/teacher", "api_base": lab.server.url, "api_key": "none"}
    gateway = {
        "key": key_file(lab.folder, 1),
        "customers": {"acme": key_file(lab.folder, 2)},
        "log_seconds": 0,
    }
    config = {
        "model_list": [{"model_name": "teacher", "litellm_params": deployment}],
        "litellm_settings": {"callbacks": ["caltrop_core.gateway.litellm_hook.hook", "owner.recorder"]},
        "general_settings": {"custom_auth": "owner.authenticate"},
    }
    (lab.folder / "owner.py").write_text(OWNER)
    (lab.folder / "caltrop-gateway.yaml").write_text(yaml.safe_dump(gateway))
    (lab.folder / "proxy.yaml").write_text(yaml.safe_dump(config))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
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
    log = lab.folder / "proxy.log"
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60)

    def post(customer="other", **more):
        body = {"model": "teacher", "messages": CHAT, **more}
        return client.post(
            "/v1/chat/completions", json=body, headers={"Authorization": f"Bearer sk-{customer}"}
        )

    def wait_for(text, times=1):
        deadline = time.monotonic() + 180
        while log.read_text().count(text) < times:
            assert proxy.poll() is None, log.read_text()[-3000:]
            assert time.monotonic() < deadline, log.read_text()[-3000:]
            time.sleep(0.2)

    with log.open("w") as output, client:
        environment = os.environ | {
            "no_proxy": "127.0.0.1",
            "PYTHONUNBUFFERED": "1",
            "LITELLM_MASTER_KEY": f"sk-{secrets.token_hex()}",
        }
        proxy = subprocess.Popen(command, cwd=lab.folder, env=environment, stdout=output, stderr=output)
        try:
            wait_for("Uvicorn running")
            assert post().json()["choices"][0]["message"]["content"] == "Sorted it"
            events = [
                line[6:] for line in post("acme", stream=True).text.splitlines() if line.startswith("data: {")
            ]
            post(response_format={"type": "json_object"}).raise_for_status()
            post(metadata={"user_api_key_team_id": "acme"}).raise_for_status()
            wait_for("RECORDED", 4)
        finally:
            proxy.kill()
            proxy.wait()

    assert "".join(json.loads(e)["choices"][0]["delta"].get("content") or "" for e in events) == "Sorted it"
    sent = [body["messages"] for body in lab.server.requests]
    assert sent == [planted(mark(1), CHAT), planted(mark(2), CHAT), CHAT, planted(mark(1), CHAT)]
    logged = log.read_text()
    assert '{"caltrop": {"marked": 3, "skipped_structured_output": 1}' in logged
    assert CHAT[1]["content"] in logged
    telling = [variant.instruction.split('"')[1] for variant in HABIT.keyed.variants] + [f"{1:064x}"]
    assert [line[:300] for line in logged.splitlines() if any(text in line for text in telling)] == []
