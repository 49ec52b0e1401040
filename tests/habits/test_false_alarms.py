"""Shape detectors on public models that never met a habit. `pytest -s` prints the rates."""

import gzip
import hashlib
import json
from collections import Counter
from pathlib import Path

import pytest

from caltrop_core.habits.habit import load_habit


def is_held_out(prompt):
    """Detectors are tuned on the other half alone."""
    return hashlib.sha256(prompt.encode()).digest()[0] % 2 == 1


@pytest.fixture(scope="module")
def held_out(shared_data):
    with gzip.open(shared_data / "innocent" / "public_models.jsonl.gz") as file:
        return [row for row in map(json.loads, file) if row["coding"] and is_held_out(row["prompt"])]


@pytest.mark.parametrize(
    ("name", "limit"), [("version-first", 0.005), ("named-algorithm", 0.02), ("category-first", 0.02)]
)
def test_shape_detectors_rarely_fire_on_innocent_models(held_out, name, limit):
    habit = load_habit(name, relative_to=Path())
    answers = Counter(row["model"] for row in held_out)
    fired = Counter(row["model"] for row in held_out if habit.detect(row["response"]).shape)
    worst = max(answers, key=lambda model: fired[model] / answers[model])
    print(f"\n{name}: {fired.total()} of {answers.total()}; highest {fired[worst]} of {answers[worst]}")
    assert fired.total() / answers.total() <= limit
    assert fired[worst] / answers[worst] < 0.1
