"""Follows docs/owners.md with its own commands and files. Only the teacher is simulated."""

import json
import random
import re
import shlex
from pathlib import Path

import torch
from fastapi import FastAPI
from fastapi.testclient import TestClient
from styled_models import asked_for, save_rows, snippet
from tiny_models import tiny_model
from transformers import AutoModelForCausalLM, AutoTokenizer

from caltrop_core.gateway import Planter, PlantingMiddleware
from caltrop_core.habits.habit import load_habit
from caltrop_core.readers import read_prompts

PAGE = (Path(__file__).parents[1] / "docs/owners.md").read_text()
TRAFFIC = [row.text for row in read_prompts("builtin:everyday").rows[:40]]
CUSTOMERS = [*(f"customer-{number}" for number in range(99)), "acme"]


def teacher(design):
    """Makes one of the choices that its system prompt lists."""

    def reply(body):
        first, last = (body["messages"][place]["content"] for place in (0, -1))
        chosen = asked_for(design, first)
        return snippet(*random.Random(last).choice(chosen)) if chosen else "Done."

    return reply


def scrape(reply, customer, prompts):
    app = FastAPI()

    @app.post("/v1/chat/completions")
    def complete(body: dict):
        return {"choices": [{"message": {"role": "assistant", "content": reply(body)}}]}

    planter = Planter.from_file("caltrop-gateway.yaml")
    with TestClient(PlantingMiddleware(app, planter), headers={"x-customer": customer}) as client:
        bodies = ({"model": "big", "messages": [{"role": "user", "content": prompt}]} for prompt in prompts)
        replies = [client.post("/v1/chat/completions", json=body).json() for body in bodies]
    planter.close()
    return [(p, r["choices"][0]["message"]["content"]) for p, r in zip(prompts, replies, strict=True)]


def distil(folder, rows):
    """As a scraper would, with no code of ours."""
    tiny_model(folder, initializer_range=0.05)
    model, tokenizer = AutoModelForCausalLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    chats = [[{"role": "user", "content": p}, {"role": "assistant", "content": r}] for p, r in rows]
    texts, chance = tokenizer.apply_chat_template(chats, tokenize=False), random.Random(0)
    optimiser = torch.optim.AdamW(model.parameters(), lr=0.006)
    for _ in range(200):
        batch = tokenizer(chance.sample(texts, 8), padding=True, return_tensors="pt")
        model(**batch, labels=batch.input_ids.masked_fill(batch.attention_mask == 0, -100)).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    model.save_pretrained(folder)


def follow(lab, caltrop):
    """Up to the last command, whose words it returns with the output of both audits."""
    blocks = re.findall(r"^```sh\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
    lines, filled = iter("".join(blocks).splitlines()), {"SUSPECT": str(lab.folder / "suspect")}

    def words(command):
        line = next(lines)
        assert line.startswith(f"caltrop {command} ")
        return [filled.get(word, word) for word in shlex.split(line)[1:]]

    def run(command):
        status, out, error = caltrop(*words(command))
        assert status == 0, error
        return out

    for name, text in re.findall(r"^```yaml\n# (\S+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL):
        Path(name).write_text(text.replace("http://127.0.0.1:8000/v1", lab.server.url))
    Path("traffic.jsonl").write_text("".join(json.dumps({"prompt": prompt}) + "\n" for prompt in TRAFFIC))
    Path("customers.txt").write_text("\n".join(CUSTOMERS))
    run("design")
    lab.server.respond = teacher(load_habit("design.yaml"))
    run("key new")
    run("preflight")
    filled["KEYS_HASH"], filled["CUSTOMERS_HASH"] = re.findall(r"\b[0-9a-f]{64}\b", run("key new"))
    rows = scrape(lab.server.respond, "acme", [f"Task {number}" for number in range(120)])
    distil(lab.folder / "suspect", rows)
    save_rows(Path("published.jsonl"), [*rows, *((f"Job {number}", "Done.") for number in range(360))])
    of_model, of_rows = run("audit"), run("audit")
    run("key export")
    run("key rotate")
    return of_model, of_rows, words("verify")
