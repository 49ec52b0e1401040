"""Batched `transformers.generate`. Reads a job, and prints the seconds and the tokens."""

import json
import sys
import time
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

BATCH = 32

job = json.loads(Path(sys.argv[1]).read_text())
tokenizer = AutoTokenizer.from_pretrained(job["model"], padding_side="left")
model = AutoModelForCausalLM.from_pretrained(job["model"], dtype=torch.float32)
order = sorted(range(len(job["prompts"])), key=lambda index: len(job["prompts"][index]))
replies = {}
start = time.perf_counter()
for first in range(0, len(order), BATCH):
    indices = order[first : first + BATCH]
    batch = tokenizer.pad({"input_ids": [job["prompts"][index] for index in indices]}, return_tensors="pt")
    with torch.inference_mode():
        written = model.generate(**batch, max_new_tokens=job["max_tokens"], do_sample=False)
    for index, tokens in zip(indices, written[:, batch["input_ids"].shape[1] :].tolist(), strict=True):
        replies[index] = [token for token in tokens if token != tokenizer.eos_token_id]
print(json.dumps({"seconds": time.perf_counter() - start, "replies": [replies[i] for i in sorted(replies)]}))
