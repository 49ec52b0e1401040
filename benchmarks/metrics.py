"""Every view over a million stored answers, against the same figures in pandas; then ours over ten million.

Each side is a fresh process, timed with its start-up, and the best of three runs counts. The two views
with a row for each answer are read as counts, so neither side reads the answers' text. `SCALE=1` skips the
large store.
"""

import json
import math
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import duckdb

from benchmarks.harness import ROOT, WORKLOAD, peer_python, report, require, timed
from caltrop_core.store import Store

PANDAS = ("pandas==3.1.2", "pyarrow==27.0.0")
ANSWERS = int(os.environ.get("ANSWERS", 1_000_000))
SCALE = int(os.environ.get("SCALE", 10))
SHAPE = {
    "main": {"models": 5, "seeds": 2, "characters": 100},
    "second": {"models": 2, "seeds": 1, "characters": 400},
}[WORKLOAD]
# Each query's columns that name a row, and the query.
QUERIES = {
    "responses": (
        ("arm", "stage", "status"),
        "SELECT arm, stage, status, count(*) AS n, sum(completion_tokens) AS tokens "
        "FROM responses GROUP BY ALL",
    ),
    "training_rows": (
        ("arm",),
        "SELECT arm, count(*) AS n, count(dropped) AS dropped FROM training_rows GROUP BY ALL",
    ),
    "detection": (("arm", "detector_habit", "detector"), "FROM detection"),
    "false_versions": (("arm",), "FROM false_versions"),
    "benchmarks": (("arm", "benchmark"), "FROM benchmarks"),
    "wrong_algorithms": (("arm", "benchmark"), "FROM wrong_algorithms"),
    "judge_agreement": (("arm", "probe"), "FROM judge_agreement"),
    "attack_effects": (("arm",), "FROM attack_effects"),
    "teacher_costs": (("arm",), "FROM teacher_costs"),
    "data_checks": (("arm", "name"), "FROM data_checks"),
    "damage": (("arm", "measure", "probe"), "FROM damage"),
    "verdicts": (("habit", "model"), "FROM verdicts"),
}


def read_views(folder: Path) -> None:
    """Our side."""
    figures = Store(folder).queries({view: query for view, (_, query) in QUERIES.items()})
    # Unlike getrusage, this does not inherit the parent's peak.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    print(json.dumps({"figures": figures, "peak_gb": int(peak) * 1024 / 1e9}))


def build(folder: Path, answers: int) -> Store:
    store = Store(folder)
    with store.writing():
        pass
    with duckdb.connect(store.path) as connection:
        for name, value in (SHAPE | {"answers": answers}).items():
            connection.execute(f"SET VARIABLE {name} = {value}")
        connection.execute(Path(__file__).with_name("metrics_store.sql").read_text())
    return store


def export(store: Store) -> None:
    with duckdb.connect(store.path, read_only=True) as connection:
        for (table,) in connection.execute("SELECT table_name FROM duckdb_tables()").fetchall():
            connection.table(table).write_parquet(str(store.folder / f"{table}.parquet"))


def best(*command: str | Path, runs: int = 3) -> tuple[float, Any]:
    seconds, output = min(timed(command, PYTHONPATH=str(ROOT)) for _ in range(runs))
    return seconds, json.loads(output)


def compare(ours: dict[str, list[dict[str, Any]]], theirs: dict[str, list[dict[str, Any]]]) -> int:
    """Requires every row, and agreement on every figure that pandas gave. Returns how many those are."""
    compared = 0
    for view, (key, _) in QUERIES.items():
        rows = {tuple(row[name] for name in key): row for row in ours[view]}
        require(0 < len(rows) == len(ours[view]) == len(theirs[view]), f"the rows of {view}")
        for row in theirs[view]:
            own = rows[tuple(row[name] for name in key)]
            for column in row.keys() - key:
                a, b = own[column], row[column]
                close = isinstance(a, float) and b is not None and math.isclose(a, b, abs_tol=1e-9)
                require(close or a == b, f"{view}.{column} is {a} here and {b} in pandas")
                compared += 1
    return compared


def main() -> None:
    python = peer_python("pandas", ("install", *PANDAS))
    ours = (sys.executable, "-m", "benchmarks.metrics")
    with tempfile.TemporaryDirectory() as scratch:
        store = build(Path(scratch, "small"), ANSWERS)
        export(store)
        seconds, found = best(*ours, store.folder)
        peer_seconds, expected = best(python, ROOT / "benchmarks/peers/pandas_metrics.py", store.folder)
        details: dict[str, object] = {
            "answers": ANSWERS,
            "figures_compared": compare(found["figures"], expected),
            "peak_gb": round(found["peak_gb"], 2),
        }
        if SCALE > 1:
            large_seconds, large = best(*ours, build(Path(scratch, "large"), SCALE * ANSWERS).folder, runs=1)
            details |= {
                "large_answers": SCALE * ANSWERS,
                "large_seconds": round(large_seconds, 2),
                "large_time_factor": round(large_seconds / seconds, 2),
                "large_peak_gb": round(large["peak_gb"], 2),
            }
    report("metrics", PANDAS[0], seconds, peer_seconds, **details)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        read_views(Path(sys.argv[1]))
    else:
        main()
