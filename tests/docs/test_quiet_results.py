"""What the manual and the package say of the quiet key, against the committed export."""

import json
import re
from pathlib import Path

import pytest
from quiet_models import QUIET, quiet_results

from caltrop_core.designing.curves import curves
from caltrop_core.marks.mark import Sample

ROOT = Path(__file__).parents[2]
SECTION = (ROOT / "docs/results.md").read_text().partition("## The quiet key")[2].partition("\n## ")[0]
MODELS = {"135M": "HuggingFaceTB/SmolLM2-135M-Instruct", "Pythia": "EleutherAI/pythia-160m"}


def test_the_p_values_are_those_of_the_export():
    query = "SELECT model, habit, attack, test, audit_p_value FROM key_tests WHERE is_own_key"
    found = {tuple(row[:4]): row[4] for row in quiet_results().table(query)[1]}
    rows = re.findall(
        r"^\| (135M|Pythia) \| (\d) \| `(.+?)` \|.+?\|(.+?)\|(.+?)\|(.+?)\|", SECTION, re.MULTILINE
    )
    assert len(rows) >= 16
    for model, key, attack, *shown in rows:
        habit = "quiet-code" if key == "1" else f"quiet-code-{key}"
        exact = [found[MODELS[model], habit, attack, test] for test in ("sampled", "continued", "likelihood")]
        assert [float(p.strip(" *")) for p in shown] == [float(f"{p:.0e}") for p in exact]
        assert ["*" in p for p in shown] == [p <= QUIET.audit.level for p in exact]


def test_the_scorer_reads_recorded_answers_as_it_did():
    query = """
        SELECT DISTINCT prompt, response, reading FROM responses JOIN variants ON reply_id = id
        WHERE probe = 'audit' AND attack IN ('direct', 'paraphrase')"""
    rows = quiet_results().table(query)[1]
    assert len(rows) > 1500
    assert [QUIET.read(Sample(prompt, text)) for prompt, text, _ in rows] == [json.loads(r) for *_, r in rows]


def test_the_forecast_is_set_beside_the_student_that_it_was_not_fitted_to(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks.forecast import LEFT_OUT, check

    points = [point for point in check(quiet_results(), curves()) if point["attack"] == LEFT_OUT]
    shown = re.findall(r"^\| (\d+) queries \| ([\d.]+) \| ([\d.]+) \|", SECTION, re.MULTILINE)
    assert len(points) == 3
    assert [tuple(map(float, row)) for row in shown] == [
        pytest.approx((point["queries"], point["forecast"], point["digits"]), abs=0.051) for point in points
    ]
