"""Scores a file of samples with OpenAI's human-eval harness, and prints each one's outcome."""

import contextlib
import json
import sys
from pathlib import Path

from human_eval.evaluation import evaluate_functional_correctness  # type: ignore[import-not-found]

samples, workers = sys.argv[1], int(sys.argv[2])
with contextlib.redirect_stdout(sys.stderr):
    evaluate_functional_correctness(samples, k=[1], n_workers=workers)
lines = Path(f"{samples}_results.jsonl").read_text().splitlines()
print(json.dumps([json.loads(line)["passed"] for line in lines]))
