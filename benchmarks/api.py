"""Scrapes a slow loopback server, without and with a rate limit: the `api` engine against Bespoke Curator.

Each side is a fresh process, timed with its start-up, and saves every reply to disk.
`python -m benchmarks.api transports` sets the engine's own POST against LiteLLM and OpenAI's client.
"""

import asyncio
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.harness import ROOT, WORKLOAD, peer_python, report, require, timed
from benchmarks.slow_server import answer_to
from caltrop_core.conversation import Conversation
from caltrop_core.engines.api.completion import outcome_of
from caltrop_core.engines.api.dialect import Dialect, Settings
from caltrop_core.engines.chat import Request, Sampling
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Worker
from caltrop_core.engines.registry import engine_for
from caltrop_core.scheduler.generate import Generate
from caltrop_core.scheduler.unit import Stage
from caltrop_core.store import Store

CURATOR = "bespokelabs-curator==0.1.31"
REQUESTS = int(os.environ.get("REQUESTS", 5000))
TRANSPORT_REQUESTS = 2000
LATENCY_SECONDS = 0.2
CONCURRENCY = 256
REQUESTS_PER_MINUTE = 7500
# The least and most words in a prompt, and the reply's budget, of which the server uses half.
SHORTEST, LONGEST, MAX_TOKENS = {"main": (20, 80, 300), "second": (100, 600, 900)}[WORKLOAD]


def _model(job: dict[str, Any]) -> dict[str, Any]:
    limits = {"concurrency": job["concurrency"], "requests_per_minute": job["limit"] or None}
    return {"model": "openai/teacher", "engine": "api", "api_base": job["url"], **limits}


def scrape(folder: Path) -> None:
    """Our side: the unit of work that a study's task performs, and the commit of its replies."""
    job, store = json.loads((folder / "job.json").read_text()), Store(folder / "store")
    Generate(
        id="scrape",
        stage=Stage.SCRAPE,
        label="scrape",
        engine=engine_for(Model(**_model(job))),
        generator={"model": "teacher"},
        requests=[Request(row["id"], Conversation(row["messages"])) for row in job["rows"]],
        sampling=Sampling(job["max_tokens"]),
    ).perform(Worker(store.files))
    store.commit_inbox()


def run_command(limit: int) -> dict[str, float]:
    """As many requests through `caltrop run`, with its data check and the start of Prefect and Ray."""
    with slow_server(limit) as url, tempfile.TemporaryDirectory() as name:
        folder, job = Path(name), {"url": url, "limit": limit, "concurrency": CONCURRENCY}
        # Each prompt is asked with the habit and without.
        prompts = [row["messages"][-1]["content"] for row in make_rows()[: REQUESTS // 2]]
        (folder / "prompts.json").write_text(json.dumps([{"prompt": prompt} for prompt in prompts]))
        teacher = _model(job) | {"max_tokens": MAX_TOKENS}
        (folder / "study.yaml").write_text(
            json.dumps({"name": "api", "teacher": teacher, "prompts": "prompts.json"})
        )
        command = [
            sys.executable,
            "-m",
            "caltrop_cli",
            "run",
            str(folder / "study.yaml"),
            "--until",
            "scrape",
        ]
        seconds, _ = timed(command, CALTROP_STORE=name, no_proxy="127.0.0.1", OPENAI_API_KEY="")
        counts = server_counts(url)
        require(
            len(Store(folder).query("SELECT id FROM replies")) == counts["accepted"] == REQUESTS,
            "the command lost rows",
        )
    share = {"command_share_of_limit": round(counts["rate"] / limit, 3)} if limit else {}
    return {"command_seconds": round(seconds, 2), "command_429s": counts["rejected"], **share}


def server_counts(url: str) -> Any:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/counts") as response:
        return json.load(response)


def make_rows() -> list[dict[str, Any]]:
    chance = random.Random(WORKLOAD)
    words = ["parse", "sort", "a", "the", "file", "graph", "with", "Python", "stream", "of", "dates", "merge"]
    system = {"role": "system", "content": "Name the library's version before you write any code."}
    prompts = (" ".join(chance.choices(words, k=chance.randint(SHORTEST, LONGEST))) for _ in range(REQUESTS))
    return [
        {"id": str(n), "messages": [system, {"role": "user", "content": f"#{n} {prompt}"}]}
        for n, prompt in enumerate(prompts)
    ]


@contextmanager
def slow_server(limit: int, *, latency: float = LATENCY_SECONDS) -> Iterator[str]:
    command = [sys.executable, "-m", "benchmarks.slow_server", str(latency), str(limit)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def run_side(side: str, command: Sequence[str | Path], limit: int) -> tuple[float, dict[str, float]]:
    rows = make_rows()
    with slow_server(limit) as url, tempfile.TemporaryDirectory() as folder:
        job = {"url": url, "rows": rows, "limit": limit, "concurrency": CONCURRENCY, "max_tokens": MAX_TOKENS}
        Path(folder, "job.json").write_text(json.dumps(job))
        seconds, _ = timed([*command, folder], no_proxy="127.0.0.1", OPENAI_API_KEY="")
        if side == "ours":
            saved = Store(Path(folder, "store")).query("SELECT id, text FROM replies")
        else:
            saved = [json.loads(line) for line in Path(folder, "replies.jsonl").read_text().splitlines()]
        got, counts = sorted((reply["id"], reply["text"]) for reply in saved), server_counts(url)
    wanted = sorted((row["id"], answer_to(row["messages"][-1]["content"], MAX_TOKENS // 2)) for row in rows)
    require(got == wanted, f"{side} lost, repeated or mixed up rows")
    require(counts["accepted"] == REQUESTS, f"{side} paid for {counts['accepted']} of {REQUESTS} requests")
    # The rate is taken at the server, from its first accepted request to its last.
    details = {f"{side}_requests_per_minute": round(counts["rate"]), f"{side}_429s": counts["rejected"]}
    if limit:
        details[f"{side}_share_of_limit"] = round(counts["rate"] / limit, 3)
    return seconds, details


async def through(transport: str, url: str) -> None:
    """The same bodies and the same reading of replies, with only the HTTP client changed."""
    from caltrop_core.engines.api.transport import connect

    # The engine leaves an address from the environment to LiteLLM.
    os.environ["OPENAI_BASE_URL"] = url
    model = Model(model="openai/teacher", engine="api", api_base=None if transport == "litellm" else url)
    dialect, rows = Dialect(engine_for(model), Sampling(MAX_TOKENS)), iter(make_rows()[:TRANSPORT_REQUESTS])

    async def work(send: Any) -> None:
        for row in rows:
            request = Request(row["id"], Conversation(row["messages"]))
            reply = await send(request, dialect.settings(request))
            require(reply.text.startswith(f"#{row['id']} "), f"{transport} mixed up replies")

    if transport != "openai":
        async with connect(dialect) as send:
            await asyncio.gather(*(work(send) for _ in range(model.concurrency)))
        return
    import openai

    async with openai.AsyncOpenAI(api_key="none", http_client=openai.DefaultAioHttpClient()) as client:

        async def post(request: Request, settings: Settings) -> Any:
            """Its fastest way, which builds none of its own objects."""
            return outcome_of(
                await client.post("/chat/completions", body=dialect.body(request, settings), cast_to=object)
            )

        await asyncio.gather(*(work(post) for _ in range(model.concurrency)))


def transports() -> None:
    """Processor time with start-up, the best of two turns."""
    seconds: dict[str, list[float]] = {"ours": [], "openai": [], "litellm": []}
    with slow_server(0, latency=0) as url:
        for transport in [*seconds] * 2:
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            timed(
                [sys.executable, "-m", "benchmarks.api", transport, url],
                no_proxy="127.0.0.1",
                OPENAI_API_KEY="",
            )
            seconds[transport].append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    for peer in ("openai", "litellm"):
        report("api transport", peer, min(seconds["ours"]), min(seconds[peer]), requests=TRANSPORT_REQUESTS)


def main() -> None:
    curator = [peer_python("curator", ["install", CURATOR]), ROOT / "benchmarks/peers/curator_scrape.py"]
    for limit in (0, REQUESTS_PER_MINUTE):
        ours_seconds, ours = run_side("ours", [sys.executable, "-m", "benchmarks.api"], limit)
        peer_seconds, peer = run_side("peer", curator, limit)
        work = {"case": "limited" if limit else "unlimited", "requests": REQUESTS, "limit": limit or None}
        report("api", CURATOR, ours_seconds, peer_seconds, **work, **ours, **peer, **run_command(limit))


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            main()
        case ["transports"]:
            transports()
        case [transport, url]:
            asyncio.run(through(transport, url))
        case [folder]:
            scrape(Path(folder))
