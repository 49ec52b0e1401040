"""Every command and Python call that loads and calls no model, each in a fresh process, start-up included.

Those that read a store are timed on a tiny one, and again on a million answers. `ANSWERS=0` skips that.
`releases` is left out, since it waits for a package index.
"""

import compileall
import json
import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb

from benchmarks.harness import ROOT
from benchmarks.metrics import ANSWERS, build
from caltrop_core.readers import read_prompts
from caltrop_core.store.tables import CATALOGUE

TINY = 1000
STUDY = "name: planned\nteacher: {{engine: api, {}}}\nprompts: {{source: 'builtin:coding', limit: 200}}\n"
PROBLEM = {"task_id": "t", "prompt": "Write f.", "entry_point": "f", "tests": "assert f() == 1"}
# In an order in which each finds the files that it needs. What starts with `caltrop.` is Python.
WITHOUT_STORE = """
--help
--version
init new
design --traffic answers.jsonl --out design.yaml
key new --out one.key
key new --habit quiet-code --out quiet.key
key show quiet.key
key new --out set.key --customers customers.txt --beacon later
key seal set.key --value 42
key list
key commit set.key
key export set.key --customer acme --out acme.key
key rotate set.key --customer acme
audit --key one.key --model openai/x --api-base http://127.0.0.1:1/v1 --plan
score --benchmark problems.jsonl --responses solutions.jsonl
caltrop.design("answers.jsonl", "other.yaml")
caltrop.new_key("quiet-code", "two.key")
caltrop.show_key("two.key")
caltrop.list_keys()
"""
WITH_STORE = """
sql "SELECT count(*) FROM responses"
sql "FROM detection"
sql "FROM verdicts"
plan own-server.yaml
plan hosted.yaml
compare bench again
lineage {answer}
report bench
export bench rows-{size}
import rows-{size} --store imported-{size}
clean
audit --key one.key --responses answers.jsonl --bundle evidence-{size}
verify evidence-{size} --key one.key
caltrop.open(study="bench")
caltrop.open(study="bench").table("detection")
caltrop.open(study="bench").sql("FROM verdicts")
caltrop.open(study="bench").summary()
caltrop.open(study="bench").figures()
caltrop.plan("own-server.yaml")
caltrop.compare("bench", "again")
caltrop.audit(key_files=["one.key"], responses="answers.jsonl")
caltrop.verify("evidence-{size}", ["one.key"])
"""


def write_inputs() -> None:
    prompts = [
        row.text
        for name in ("everyday", "libraries-audit")
        for row in read_prompts(f"builtin:{name}").rows[:100]
    ]
    files = {
        "own-server.yaml": STUDY.format("model: openai/own, api_base: 'http://127.0.0.1:1/v1'"),
        "hosted.yaml": STUDY.format("model: openai/gpt-4o-mini"),
        "customers.txt": "acme\n",
        "answers.jsonl": "\n".join(json.dumps({"prompt": p, "response": f"On {p}"}) for p in prompts),
        "problems.jsonl": json.dumps(PROBLEM),
        "solutions.jsonl": json.dumps({"task_id": "t", "response": "def f(): return 1"}),
    }
    for name, text in files.items():
        Path(name).write_text(text)


def make_store(answers: int) -> str:
    """With a second study, to compare with. Returns the id of an answer."""
    store = build(Path(f"store-{answers}").absolute(), answers)
    os.environ["CALTROP_STORE"] = str(store.folder)
    with duckdb.connect(store.path) as connection:
        for table in CATALOGUE:
            connection.execute(f"INSERT INTO {table} SELECT * REPLACE ('again' AS study) FROM {table}")
        connection.execute(
            "INSERT INTO specs SELECT DISTINCT preamble_id, '[]' FROM requests "
            "WHERE preamble_id NOT IN (SELECT id FROM specs)"
        )
    return str(store.table("SELECT min(id) FROM responses")[1][0][0])


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def time_each(lines: str, answers: int | None) -> None:
    for line in lines.strip().splitlines():
        is_python = line.startswith("caltrop.")
        words = ["-c", f"import caltrop; {line}"] if is_python else ["-m", "caltrop_cli", *shlex.split(line)]
        cpu, wall = cpu_seconds(), time.perf_counter()
        done = subprocess.run(
            [sys.executable, *words], stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(f"{line} failed: {done.stderr}")
        seconds = {"cpu_seconds": cpu_seconds() - cpu, "seconds": time.perf_counter() - wall}
        figures = {name: round(value, 2) for name, value in seconds.items()}
        print(json.dumps({"name": line, "answers": answers} | figures), flush=True)


def main() -> None:
    # As pip does on installing.
    for package in ("caltrop", "caltrop_core", "cli", "flows", "sql"):
        compileall.compile_dir(ROOT / package, quiet=2)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_inputs()
        time_each(WITHOUT_STORE, None)
        for answers in filter(None, [TINY, ANSWERS]):
            time_each(WITH_STORE.format(answer=make_store(answers), size=answers), answers)


if __name__ == "__main__":
    main()
