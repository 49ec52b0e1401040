"""Reading rows into Python, against libraries, and what each does with a hard or broken file."""

import csv
import json
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import jiter
import pyarrow.csv
import pyarrow.json

from caltrop_core.readers import read_prompts, read_records, read_transcripts

COUNT = 50_000
Read = Callable[[Path], Any]


def ours(path: Path) -> Any:
    return read_records(str(path)).rows


def stock_csv(path: Path) -> Any:
    with path.open(newline="") as file:
        return list(csv.DictReader(file, strict=True))


def arrow_csv(path: Path) -> Any:
    options = pyarrow.csv.ParseOptions(newlines_in_values=True)
    return pyarrow.csv.read_csv(path, parse_options=options).to_pylist()


def duck(path: Path) -> Any:
    return duckdb.sql(f"FROM '{path}'").to_arrow_table().to_pylist()


def jiter_lines(path: Path) -> Any:
    return [jiter.from_json(line, catch_duplicate_keys=True) for line in path.read_bytes().splitlines()]


PEERS: dict[str, dict[str, Read]] = {
    "csv": {"csv": stock_csv, "pyarrow": arrow_csv, "duckdb": duck},
    "jsonl": {
        "jiter": jiter_lines,
        "pyarrow": lambda path: pyarrow.json.read_json(path).to_pylist(),
        "duckdb": duck,
    },
    "json": {"json": lambda path: json.loads(path.read_bytes()), "duckdb": duck},
}
HARD = {
    "csv": {
        "unclosed quote on line 3": 'id,prompt\n1,a\n2,"b\n3,c\n',
        "extra cell on line 4": 'id,prompt\n1,"a\nb"\n2,c,d\n',
        "title": "Export\nid,prompt\n1,a\n",
    },
    "jsonl": {
        "mixed types": '{"id": 1}\n{"id": "b"}\n',
        "half a character in an unused field": '{"id": 1, "note": "\\ud83d"}\n',
        "error on line 2": '{"id": 1}\n{"id": }\n',
    },
}


def seconds(reads: dict[str, Read], path: Path) -> dict[str, float]:
    """The least CPU time of three turns each."""
    best = dict.fromkeys(reads, float("inf"))
    for name, read in list(reads.items()) * 3:
        start = time.process_time()
        found = read(path)
        best[name] = min(best[name], round(time.process_time() - start, 3))
        if len(found) != COUNT:
            sys.exit(f"{name} read {len(found)} of {COUNT} rows.")
        del found
    return best


def outcome(read: Read, path: Path) -> str:
    try:
        return repr(read(path))
    except Exception as error:
        return "error: " + " ".join(str(error).replace(str(path), "FILE").split())[:140]


def view(read: Callable[[str], Any], path: Path) -> Any:
    return read(str(path)).rows


def main() -> None:
    rows = [
        {"prompt": f"{n:07}: " + "Sort a list, in Python. " * 4, "library": "numpy"} for n in range(COUNT)
    ]
    views: dict[str, Read] = {read.__name__: partial(view, read) for read in (read_prompts, read_transcripts)}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.json").write_text(json.dumps(rows))
        Path(folder, "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
        with Path(folder, "a.csv").open("w", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
        del rows
        for suffix, peers in PEERS.items():
            reads: dict[str, Read] = {"read_records": ours, **peers}
            timings = seconds(reads | views, Path(folder, f"a.{suffix}"))
            print(json.dumps({"name": "readers", "format": suffix, "rows": COUNT, "cpu_seconds": timings}))
            for case, content in HARD.get(suffix, {}).items():
                (path := Path(folder, f"hard.{suffix}")).write_text(content)
                outcomes = {name: outcome(read, path) for name, read in reads.items()}
                print(json.dumps({"name": "readers", "format": suffix, "case": case} | outcomes))


if __name__ == "__main__":
    main()
