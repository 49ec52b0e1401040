"""Sandboxed scoring against the faster of the human-eval and EvalPlus harnesses, which have no sandbox.

All three run HumanEval's own tests on the same answers and cores, and are timed from process start to exit.
Caltrop gets each answer as a chat reply; the peers get its code.
"""

import ast
import json
import os
import random
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

from benchmarks.harness import WORKLOAD, peer_python, report, require, timed
from caltrop_core.benchmarks.syntax import outside_definitions
from caltrop_core.readers import read_records

Row = dict[str, Any]
SCRIPTS = Path(__file__).parent / "peers"
# Answers for each problem, and the share of them that are spoilt.
SAMPLES, SPOILT = {"main": (5, 0.3), "second": (3, 0.6)}[WORKLOAD]
REPLY = {
    "main": "Here is the function.\n\n```python\n{}\n```\n\nIt follows the docstring.",
    "second": "Algorithm: Direct\n1. Read.\n2. Compute.\n```python\n{}\n```\n```\nprint(input())\n```",
}[WORKLOAD]
OURS = """
import json, sys
from caltrop_core.benchmarks import score_saved
results = score_saved(sys.argv[1], sys.argv[2], workers=int(sys.argv[3])).results
print(json.dumps([result.status == "passed" for result in results]))
"""


def answer(problem: Row, rng: random.Random) -> str:
    """The reference solution, perhaps with one `return` of the entry point spoilt.

    Helpers are left alone, as a spoilt one can loop for ever, and the harnesses' time limits differ.
    """
    tree = ast.parse(problem["prompt"] + problem["canonical_solution"])
    if rng.random() < SPOILT:
        function = cast(ast.FunctionDef, tree.body[-1])
        returns = [
            node
            for line in function.body
            for node in outside_definitions(line)
            if isinstance(node, ast.Return)
        ]
        rng.choice(returns).value = ast.Constant(rng.choice([None, -1, ""]))
    return ast.unparse(tree) + "\n"


def with_tests(problem: Row, code: str) -> str:
    """EvalPlus compares a function's outputs, so the tests become a function that returns True."""
    return (
        f"{code}\n{problem['test']}\ndef run_tests():\n    check({problem['entry_point']})\n    return True\n"
    )


def for_evalplus(problem: Row) -> Row:
    solution = with_tests(problem, problem["canonical_solution"])
    inputs = {"base_input": [[]], "plus_input": [], "atol": 0, "contract": ""}
    return problem | inputs | {"entry_point": "run_tests", "canonical_solution": solution}


def write(path: Path, rows: Iterable[Row]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def main() -> None:
    human_eval = peer_python("human-eval", ["install", "human-eval==1.0.3"])
    evalplus = peer_python(
        "evalplus",
        ["install", "--no-deps", "evalplus==0.3.1"],
        [
            "install",
            "--no-warn-conflicts",
            "appdirs",
            "numpy",
            "psutil",
            "tempdir",
            "termcolor",
            "tqdm",
            "wget",
        ],
    )
    source = next(human_eval.parents[1].glob("lib/*/site-packages/human_eval/data/HumanEval.jsonl.gz"))
    problems = read_records(str(source)).rows
    rng = random.Random(WORKLOAD)
    answers = [(problem, answer(problem, rng)) for problem in problems for _ in range(SAMPLES)]
    workers = str(len(os.sched_getaffinity(0)))

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        replies = [{"task_id": p["task_id"], "response": REPLY.format(code)} for p, code in answers]
        completions = [{"task_id": p["task_id"], "completion": "\n" + code} for p, code in answers]
        solutions = [{"task_id": p["task_id"], "solution": with_tests(p, code)} for p, code in answers]
        env = {
            "HUMANEVAL_OVERRIDE_PATH": str(write(folder / "problems.jsonl", map(for_evalplus, problems))),
            "XDG_CACHE_HOME": name,
            "PYTHONPYCACHEPREFIX": name,
            "PYTHONDONTWRITEBYTECODE": "",
            "TQDM_DISABLE": "1",
        }
        sides: dict[str, tuple[list[str | Path], list[Row]]] = {
            "ours": ([sys.executable, "-c", OURS, source], replies),
            "human-eval": ([human_eval, SCRIPTS / "human_eval_score.py"], completions),
            "evalplus": ([evalplus, SCRIPTS / "evalplus_score.py"], solutions),
        }
        runs = {}
        for side, (command, rows) in sides.items():
            # An untimed run leaves each side its bytecode, and EvalPlus the expected outputs that it keeps.
            timed([*command, write(folder / "first.jsonl", rows[::SAMPLES]), workers], **env)
            runs[side] = timed([*command, write(folder / "all.jsonl", rows), workers], **env)

    ours_seconds, printed = runs.pop("ours")
    ours = json.loads(printed)
    for peer, (_, printed) in runs.items():
        judged = zip(answers, ours, json.loads(printed), strict=True)
        differing = [problem["task_id"] for (problem, _), one, other in judged if one != other]
        require(not differing, f"{peer} judged answers to {differing} differently")
    seconds = {peer: round(run[0], 2) for peer, run in runs.items()}
    faster = min(seconds, key=seconds.__getitem__)
    details = {"answers": len(ours), "passed": sum(ours), "cores": int(workers), "peers": seconds}
    report("score", faster, ours_seconds, seconds[faster], **details)


if __name__ == "__main__":
    main()
