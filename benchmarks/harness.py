"""What the benchmarks share: peers' environments, the two workloads and the result line."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).parents[1]
PEERS = Path(os.environ.get("CALTROP_BENCH_PEERS", ROOT / "build" / "peers"))
# `main` is the workload that the code was tuned on; `second` has other prompts and lengths.
WORKLOAD = os.environ.get("WORKLOAD") or "main"
MODEL_STACK = ["install", "-c", str(ROOT / "constraints.txt"), "torch", "transformers", "trl", "peft", "gguf"]


def peer_python(name: str, *installs: Sequence[str]) -> Path:
    """The Python of a peer's own environment, built on first use by `pip` with each list of arguments."""
    home = PEERS / name
    python, stamp = home / "bin" / "python", home / "installed.json"
    if not stamp.exists() or stamp.read_text() != json.dumps(installs):
        subprocess.run([sys.executable, "-m", "venv", "--clear", home], check=True)
        for arguments in installs:
            subprocess.run([python, "-m", "pip", "-q", *arguments], check=True, stdout=sys.stderr)
        stamp.write_text(json.dumps(installs))
    return python


def timed(command: Sequence[str | Path], **env: str) -> tuple[float, str]:
    """Wall seconds and standard output of a command."""
    start = time.perf_counter()
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | env)
    return time.perf_counter() - start, done.stdout


def require(same_work: bool, what: str) -> None:
    if not same_work:
        sys.exit(f"The two sides did not do the same work: {what}")


def report(name: str, peer: str, ours_seconds: float, peer_seconds: float, **details: object) -> None:
    line = {
        "name": name,
        "peer": peer,
        "ours_seconds": round(ours_seconds, 2),
        "peer_seconds": round(peer_seconds, 2),
        "ratio": round(peer_seconds / ours_seconds, 2),
        "workload": WORKLOAD,
    }
    print(json.dumps(line | details), flush=True)
