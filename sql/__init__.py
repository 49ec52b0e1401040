"""The store's schema, and every metric, as SQL."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

_HERE = Path(__file__).parent
# The views of results. Each gets the columns of `points` after its own.
_BY_POINT = {
    "attack_effects", "benchmarks", "broken_students", "choice_rates", "damage", "data_checks",
    "detectability", "detection", "dilutions", "evidence_by_rows", "false_versions", "habit_failures",
    "held_out_losses", "judge_agreement", "key_curves", "key_tests", "mark_matrix", "preflights", "proofs",
    "responses", "survival", "teacher_costs", "training_rows", "verdicts", "wrong_algorithms",
    "learned_detectors", "measure_rates",
}  # fmt: skip


def _read(folder: str) -> dict[str, str]:
    return {path.stem: path.read_text(encoding="utf-8") for path in sorted((_HERE / folder).glob("*.sql"))}


def migrations() -> list[str]:
    """Running the first n gives a store of format n."""
    return list(_read("schema").values())


def macros() -> list[str]:
    return list(_read("macros").values())


def definitions() -> list[str]:
    """Statements that create every macro and view, each after those that it reads."""
    views = {
        name: f"FROM (\n{select}) LEFT JOIN points USING (study)" if name in _BY_POINT else select
        for name, select in _read("views").items()
    }
    # A macro that has its file's name may read views too.
    texts = _read("macros") | views
    reads = {
        name: sorted(texts.keys() & re.findall(r"\b(?:FROM|JOIN)\s+(\w+)", text))
        for name, text in texts.items()
    }
    ordered = (name for name in TopologicalSorter(reads).static_order() if name in views)
    return [
        *macros(),
        *(f"CREATE OR REPLACE VIEW {name} AS\n{views[name]}" for name in ordered),
        # Macros that read views.
        *_read("queries").values(),
    ]
