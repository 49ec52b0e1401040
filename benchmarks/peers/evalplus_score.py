"""Scores a file of samples with EvalPlus, and prints each one's outcome, problem by problem."""

import contextlib
import json
import os
import sys
from pathlib import Path
from unittest.mock import Mock

# EvalPlus imports these for generating answers. Leaving them out only shortens its time.
sys.modules["datasets"] = sys.modules["evalplus.codegen"] = Mock()

from evalplus.evaluate import evaluate  # type: ignore[import-not-found]  # noqa: E402

samples, workers = sys.argv[1], int(sys.argv[2])
results = Path(samples.replace(".jsonl", "_eval_results.json"))
results.unlink(missing_ok=True)
with contextlib.redirect_stdout(sys.stderr):
    evaluate("humaneval", samples, base_only=True, parallel=workers)
by_task = json.loads(results.read_text())["eval"]
in_order = dict.fromkeys(json.loads(line)["task_id"] for line in Path(samples).read_text().splitlines())
print(json.dumps([run["base_status"] == "pass" for task in in_order for run in by_task[task]]), flush=True)
# Its watchdog thread would sleep for up to 20 s more, which is no part of scoring.
os._exit(0)
