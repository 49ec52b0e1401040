"""Detectors on public models that never met a habit, against the counts that reports show."""

import gzip
import hashlib
import json
from collections import Counter

import duckdb
import pytest

from caltrop_core.habits.habit import load_habit
from caltrop_core.store import formats

HABITS = ["version-first", "version-first-keyed", "named-algorithm", "category-first"]


def is_held_out(row):
    """Detectors are tuned on the other half alone."""
    return row["coding"] and hashlib.sha256(row["prompt"].encode()).digest()[0] % 2 == 1


@pytest.fixture(scope="module")
def innocent(shared_data):
    with gzip.open(shared_data / "innocent" / "public_models.jsonl.gz") as file:
        return list(map(json.loads, file))


@pytest.fixture(scope="module")
def listed():
    with duckdb.connect() as connection:
        formats.upgrade(connection)
        query = "SELECT detector_id, detector, n, fired, whole_n, whole_fired FROM innocent_rates"
        return {row[:2]: row[2:] for row in connection.sql(query).fetchall()}


@pytest.mark.parametrize("name", HABITS)
def test_a_changed_detector_needs_counts_of_its_own(listed, name):
    assert (load_habit(name).detector_id, "shape") in listed


@pytest.mark.parametrize("name", HABITS)
def test_the_listed_false_alarms_are_true_and_rare(innocent, listed, name):
    habit, held_out = load_habit(name), Counter(row["model"] for row in innocent if is_held_out(row))
    detections = [habit.detect(row["response"]) for row in innocent]
    for detector in ("literal", "shape"):
        fired = [row for row, found in zip(innocent, detections, strict=True) if getattr(found, detector)]
        by_model = Counter(row["model"] for row in fired if is_held_out(row))
        counts = held_out.total(), by_model.total(), len(innocent), len(fired)
        assert counts == listed.get((habit.detector_id, detector))
        assert all(count < 0.1 * held_out[model] for model, count in by_model.items())
