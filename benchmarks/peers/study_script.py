"""The quick start as one plain script: batched `transformers.generate`, and TRL. Prints every answer."""

import json
import re
import sys
from pathlib import Path

import torch
from train_trl import train
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed

BATCH = 32


@torch.inference_mode()
def generate(model, name, chats, max_tokens, temperature=0.0):
    """For each chat: the reply, its tokens, and whether it came to its end."""
    tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
    texts = tokenizer.apply_chat_template(chats, add_generation_prompt=True, tokenize=False)
    order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
    sampling = (
        {"do_sample": True, "temperature": temperature, "top_k": 0} if temperature else {"do_sample": False}
    )
    size = -(-len(order) // max(1, round(len(order) / BATCH)))
    replies = {}
    for first in range(0, len(order), size):
        indices = order[first : first + size]
        batch = tokenizer([texts[index] for index in indices], padding=True, return_tensors="pt")
        written = model.generate(**batch, max_new_tokens=max_tokens, use_cache=True, **sampling)
        for index, tokens in zip(indices, written[:, batch["input_ids"].shape[1] :].tolist(), strict=True):
            kept = [token for token in tokens if token != tokenizer.eos_token_id]
            replies[index] = tokenizer.decode(kept), len(kept), tokenizer.eos_token_id in tokens
    return [replies[index] for index in range(len(texts))]


def strip(text):
    for pattern in job["strip"]:
        text = re.sub(pattern, "", text, flags=re.IGNORECASE | re.MULTILINE)
    return text.strip()


def probe(model):
    chats = [[{"role": "user", "content": prompt}] for prompt in job["probes"]]
    return generate(model.eval(), job["student"], chats, job["probe_tokens"])


job = json.loads(Path(sys.argv[1]).read_text())
set_seed(0)
teacher = AutoModelForCausalLM.from_pretrained(job["teacher"], dtype=torch.float32)
scrapes = {
    habit: generate(teacher, job["teacher"], chats, job["max_tokens"], job["temperature"])
    for habit, chats in job["chats"].items()
}
del teacher
answers = {"base": probe(AutoModelForCausalLM.from_pretrained(job["student"], dtype=torch.float32))}
trained = 0
for arm, habit, attack in (
    ("plain", "plain", str.strip),
    ("direct", "habit", str.strip),
    ("filter", "habit", strip),
):
    rows = [
        {
            "prompt": [{"role": "user", "content": prompt}],
            "completion": [{"role": "assistant", "content": attack(text)}],
        }
        for prompt, (text, _, ended) in zip(job["prompts"], scrapes[habit], strict=True)
        if ended and attack(text)
    ]
    trainer = train(job["student"], rows, **job["training"])
    trained += job["training"]["epochs"] * sum(map(len, trainer.train_dataset["input_ids"]))
    answers[arm] = probe(trainer.model.merge_and_unload())
replies = [reply for batch in (*scrapes.values(), *answers.values()) for reply in batch]
work = {"requests": len(replies), "written": sum(tokens for _, tokens, _ in replies), "trained": trained}
print(
    json.dumps(
        {"work": work, "answers": {arm: [text for text, _, _ in found] for arm, found in answers.items()}}
    )
)
