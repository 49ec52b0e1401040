"""The learned detector beside the hand-written ones, on exported answers. It calls no model.

python -m benchmarks.learned_detector [--innocent FILE.jsonl.gz] [--half development]
"""

import argparse
import gzip
import hashlib
import json
from pathlib import Path

import duckdb

from caltrop_core.detectors.fitting import Pair, learn
from caltrop_core.detectors.learned import Learned
from caltrop_core.habits.habit import load_habit
from caltrop_core.identity import identify
from caltrop_core.marks.habit import Habit

RESULTS = Path(__file__).parents[1] / "results"
# The export that has a habit's scrapes, and its probe. Only the small teacher's replies trained students.
CASES = [
    ("paper-replies", "version-first", "libraries"),
    ("paper-replies", "named-algorithm", "algorithms"),
    ("reference", "version-first", "libraries"),
    ("reference", "named-algorithm", "algorithms"),
    ("reference", "category-first", "libraries"),
    ("math", "rule-first", "gsm8k"),
]
Replies = list[tuple[str, str]]


def replies(export: str, where: str, *, attacked: bool = False) -> Replies:
    def table(name: str) -> str:
        return f"'{RESULTS / export / name}.parquet'"

    texts = f"{table('requests')} JOIN {table('replies')} USING (id)"
    texts = f"{table('dataset_rows')} WHERE dropped IS NULL" if attacked else texts
    return duckdb.sql(f"""
        SELECT prompts.text, said.text FROM {table("steps")} JOIN {table("arms")} USING (study, arm)
        JOIN (FROM {texts}) AS said USING (node_id)
        JOIN {table("prompts")} AS prompts ON prompts.id = prompt_id
        WHERE {where}""").fetchall()


def scrape(export: str, habit: str) -> Replies:
    return replies(export, f"role = 'teacher' AND stage = 'scrape' AND habit = '{habit}'")


def compare(export: str, name: str, probe: str, innocent: Replies, parity: int) -> None:
    habit, marked, plain = load_habit(name), dict(scrape(export, name)), dict(scrape(export, "plain"))
    assert isinstance(habit, Habit)
    pairs = [Pair(p, habit.parts(marked[p]), habit.parts(plain[p])) for p in sorted(marked, key=identify)]
    asked = f"probe = '{probe}' AND role <> 'teacher' AND"
    groups = {
        "teacher": list(marked.items()),
        "paraphrases": replies(export, f"habit = '{name}' AND attack = 'paraphrase'", attacked=True),
        "direct students": replies("reference", f"{asked} habit = '{name}' AND attack = 'direct'"),
        "paraphrase students": replies("reference", f"{asked} habit = '{name}' AND attack = 'paraphrase'"),
        "plain teacher": list(plain.items()),
        "plain students": replies("reference", f"{asked} habit = 'plain'"),
        "base models": replies("reference", f"{asked} role = 'base'"),
        "control teacher": scrape(export, "category-first") if name != "category-first" else [],
        "innocent": innocent,
    }
    # As in a study, a reply to a prompt that the first fit saw is judged by the second.
    fits = [
        (
            {pair.prompt for pair in some[::2]},
            [habit.with_shape(learn(Learned(), some[half::2], some[1 - half :: 2])) for half in (0, 1)],
        )
        for some in (pairs[:40], pairs)
    ]
    print(f"{name}, from {export}: answers; hand-written, learned from 40 pairs, from {len(pairs)}")
    for group, answers in groups.items():
        if own := [(p, text) for p, text in answers if hashlib.sha256(p.encode()).digest()[0] % 2 == parity]:
            fired = [sum(habit.detect(text).shape for _, text in own)]
            fired += [sum(both[p in seen].detect(text).shape for p, text in own) for seen, both in fits]
            print(f"  {group:20} {len(own):5}", *(f"{count / len(own):7.1%}" for count in fired))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--innocent", type=Path, help="rows with `prompt`, `response` and `coding`")
    parser.add_argument("--half", choices=["development", "held-out"], default="held-out")
    options = parser.parse_args()
    lines = gzip.decompress(options.innocent.read_bytes()).splitlines() if options.innocent else []
    innocent = [(row["prompt"], row["response"]) for row in map(json.loads, lines) if row["coding"]]
    for case in CASES:
        compare(*case, innocent, parity=options.half == "held-out")


if __name__ == "__main__":
    main()
