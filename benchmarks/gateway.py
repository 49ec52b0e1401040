"""The time that the hook adds inside a real LiteLLM proxy. The target is under 1 ms at the 99th percentile.

The proxy's own time varies by more than that, so a difference between two runs would show only noise. Instead
`gateway_stopwatch` times every way into the hook, and adds them up for each request.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import yaml

from benchmarks.harness import ROOT, require
from caltrop_core.keys import new_key_set

sys.path.append(str(ROOT / "tests" / "gateway"))
from model_server import model_app, serving

PROXY = ROOT / "build" / "proxy" / "bin" / "litellm"
CUSTOMERS, WARM_UP, REQUESTS, MOST_SECONDS = 10_000, 40, 1200, 25
ASK = [{"role": "user", "content": "Sort a list of orders by their date. " * 20}]
LONG = [*[ASK[0], {"role": "assistant", "content": "a b " * 250}] * 30, *ASK]
BODIES = {
    "chat/completions": {"messages": LONG},
    "responses": {"input": ASK, "instructions": "Be brief."},
    "messages": {"messages": ASK, "system": "Be brief.", "max_tokens": 9},
    "completions": {"prompt": ASK[0]["content"]},
}


def start_proxy(folder: Path, behind: str, stack: ExitStack) -> str:
    new_key_set("quiet-code", folder / "all.key", customers=[f"c{n}" for n in range(CUSTOMERS)])
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        port, metrics_port = one.getsockname()[1], other.getsockname()[1]
    deployment = {"model": "openai/teacher", "api_base": f"{behind}/v1", "api_key": "none"}
    files = {
        "caltrop-gateway.yaml": {"key": "all.key", "metrics_port": metrics_port},
        "proxy.yaml": {
            "model_list": [{"model_name": "teacher", "litellm_params": deployment}],
            "litellm_settings": {"callbacks": ["benchmarks.gateway_stopwatch.hook"]},
            "general_settings": {"custom_auth": "benchmarks.gateway_stopwatch.authenticate"},
        },
    }
    for name, settings in files.items():
        (folder / name).write_text(yaml.safe_dump(settings))
    # The proxy runs a file beside its own anew for each name in it, but imports one on its path just once.
    search = [*filter(None, [os.environ.get("PYTHONPATH")]), str(ROOT)]
    environment = {"PYTHONPATH": os.pathsep.join(search), "LITELLM_MASTER_KEY": f"sk-{secrets.token_hex()}"}
    log = stack.enter_context((folder / "proxy.log").open("w"))
    command = [PROXY, "--config", "proxy.yaml", "--host", "127.0.0.1", "--port", str(port)]
    proxy = subprocess.Popen(command, cwd=folder, env=os.environ | environment, stdout=log, stderr=log)
    stack.callback(proxy.wait)
    stack.callback(proxy.kill)
    while "Uvicorn running" not in (logged := (folder / "proxy.log").read_text()):
        if proxy.poll() is not None:
            sys.exit(logged[-3000:])
        time.sleep(0.1)
    return f"http://127.0.0.1:{port}"


def percentiles(name: str, seconds: list[float]) -> dict[str, float]:
    ranked = sorted(seconds)
    return {f"{name}_p{p}_ms": round(ranked[len(ranked) * p // 100] * 1000, 3) for p in (50, 99)}


def main() -> None:
    app, whole = model_app(), []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = start_proxy(folder, stack.enter_context(serving(app)), stack)
        client = stack.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=60))
        deadline = time.monotonic() + MOST_SECONDS
        while len(whole) < WARM_UP + REQUESTS and time.monotonic() < deadline:
            number = len(whole)
            route = list(BODIES)[number % 4]
            body = {"model": "teacher", "stream": number // 4 % 2 == 1, **BODIES[route]}
            headers = {"Authorization": f"Bearer sk-c{number * 7 % CUSTOMERS}"}
            start = time.perf_counter()
            client.post(f"/v1/{route}", json=body, headers=headers).raise_for_status()
            whole.append(time.perf_counter() - start)
        spent = client.get("/stopwatch").json()
    marked = sum("House style" in json.dumps(body) for _, body in app.state.seen)
    require(marked == len(spent["added"]) == len(whole), f"{marked} of {len(whole)} requests were marked")
    line: dict[str, object] = {"name": "gateway", "customers": CUSTOMERS, "requests": len(whole) - WARM_UP}
    for name, seconds in (spent | {"whole": whole}).items():
        line |= percentiles(name, seconds[WARM_UP:])
    print(json.dumps(line))


if __name__ == "__main__":
    main()
