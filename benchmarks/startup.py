"""What `caltrop run` spends around a scrape of 20 instant requests: wall seconds, and all its processes' CPU.

Usage: python -m benchmarks.startup
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil


def measured(*arguments: str | Path) -> dict[str, float]:
    """Sampled, since Ray's processes are killed, and so reach nobody's account of its children."""
    start, used = time.perf_counter(), {}
    command = [sys.executable, "-m", "caltrop_cli", "run", "--until", "scrape", *arguments]
    run = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while run.poll() is None:
        with suppress(psutil.Error):
            for process in (run, *run.children(recursive=True)):
                used[process.pid] = sum(process.cpu_times()[:2])
        time.sleep(0.1)
    if run.returncode:
        sys.exit(run.returncode)
    return {"seconds": round(time.perf_counter() - start, 1), "cpu_seconds": round(sum(used.values()), 1)}


def main() -> None:
    command = [sys.executable, "-m", "benchmarks.slow_server", "0", "0"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        tempfile.TemporaryDirectory() as name,
    ):
        try:
            folder, url = Path(name), server.stdout.readline().strip()
            (folder / "prompts.jsonl").write_text("".join(f'{{"prompt": "Task {n}"}}\n' for n in range(10)))
            teacher = {"model": "openai/teacher", "engine": "api", "api_base": url, "probe": False}
            study = folder / "study.yaml"
            study.write_text(
                json.dumps({"name": "s", "teacher": teacher, "prompts": {"source": "prompts.jsonl"}})
            )
            for case, executor in (("ray", "ray"), ("nothing left", "ray"), ("inline", "inline")):
                found = measured(study, "--store", folder / executor, "--executor", executor)
                print(json.dumps({"name": "startup", "case": case} | found), flush=True)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
