"""LoRA on the 135M student, on the same batches, against plain TRL. Loading is timed, and imports are not."""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.harness import MODEL_STACK, ROOT, peer_python, report, require, timed
from benchmarks.workloads import IS_MAIN, smol, solved_problems
from caltrop_core.models.loading import native_precision
from caltrop_core.models.renderer import Renderer
from caltrop_core.training.config import Training
from caltrop_core.training.examples import UNLABELLED, example
from caltrop_flows.ray_session import WORKER_ENVIRONMENT

LOSS_GAPS = {"float32": 0.002, "bfloat16": 0.1}


def arithmetic_seconds(examples: list[Any], precision: str) -> float:
    """The frozen weights' products alone, forward and back, at this machine's best matrix speed."""
    import torch
    from transformers import AutoConfig

    square, best = torch.randn(2048, 2048, dtype=getattr(torch, precision)), float("inf")
    for _ in range(10):
        start = time.perf_counter()
        square @ square
        best = min(best, time.perf_counter() - start)
    student = smol("135M")
    config = AutoConfig.from_pretrained(student.location)
    head = config.vocab_size * config.hidden_size
    tokens = sum(len(e["input_ids"]) for e in examples)
    labelled = sum(label != UNLABELLED for e in examples for label in e["labels"])
    return float(4 * (tokens * (student.parameters - head) + labelled * head) / (2 * 2048**3 / best))


def ours(job: dict[str, Any], precision: Any) -> None:
    from caltrop_core.training.trainer import train

    student, losses = smol("135M"), list[float]()
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        renderer, settings = Renderer.load(student.location), Training(**job["settings"])
        train(
            student,
            precision,
            renderer,
            job["examples"],
            settings,
            seed=0,
            out=Path(out),
            on_loss=losses.append,
        )
        print(json.dumps({"seconds": time.perf_counter() - start, "losses": losses}))


def main() -> None:
    student = smol("135M")
    renderer = Renderer.load(student.location)
    solved = solved_problems()
    # The second workload has fewer, longer rows: two problems at a time.
    pairs = [
        (f"{a[0]}\n\n{b[0]}", f"{a[1]}\n\n{b[1]}") for a, b in zip(solved[50:58], solved[70:78], strict=True)
    ]
    examples = [example(renderer, *row) for row in (solved[:48] if IS_MAIN else pairs)]
    settings = Training(epochs=1, learning_rate=1e-3, batch_size=8 if IS_MAIN else 4)
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump({"model": student.location, "examples": examples, "settings": settings.model_dump()}, file)
        file.flush()
        peer = [peer_python("transformers", MODEL_STACK), ROOT / "benchmarks/peers/train_trl.py", file.name]
        other = json.loads(timed(peer)[1].splitlines()[-1])
        for precision in dict.fromkeys(["float32", native_precision()]):
            command = [sys.executable, "-m", "benchmarks.train", file.name, precision]
            one = json.loads(timed(command, **WORKER_ENVIRONMENT)[1].splitlines()[-1])
            gap = max(abs(a - b) for a, b in zip(one["losses"], other["losses"], strict=True))
            require(gap < LOSS_GAPS[precision], f"the loss curves differ by {gap:.4f}")
            report(
                "train",
                "trl",
                one["seconds"],
                other["seconds"],
                our_precision=precision,
                tokens=sum(len(e["input_ids"]) for e in examples),
                largest_loss_gap=round(gap, 6),
                share_of_arithmetic_limit=round(arithmetic_seconds(examples, precision) / one["seconds"], 2),
            )


if __name__ == "__main__":
    ours(json.loads(Path(sys.argv[1]).read_text()), sys.argv[2]) if len(sys.argv) > 1 else main()
