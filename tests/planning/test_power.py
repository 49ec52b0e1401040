"""What `plan` says that a study can detect, against simulated studies that the store's own SQL judges."""

import json

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from sample_store import Sample

from caltrop_core.planning.power import Damage, Shape, smallest_effect
from caltrop_core.planning.sensitivity import FALSE_ALARMS, FLIPS, PLAIN_BAD, sensitivities
from caltrop_core.store import formats
from caltrop_core.study.study import LoadedStudy

STUDIES = 4000
PARAPHRASE = {"name": "paraphrase", "model": {"model": "rewriter", "engine": "file"}}


@pytest.fixture(scope="module")
def database():
    with duckdb.connect() as connection:
        formats.upgrade(connection)
        yield connection


def share_where(database, condition, **counts):
    """Each count has a row for a study and a column for a seed. The condition must hold in every seed."""
    studies = np.indices(counts["a"].shape)[0]
    database.register("drawn", pa.table({k: v.ravel() for k, v in (counts | {"study": studies}).items()}))
    query = f"SELECT avg(holds::INT) FROM (SELECT bool_and({condition}) AS holds FROM drawn GROUP BY study)"
    return database.sql(query).fetchall()[0][0]


def pairs(test, effect, size):
    """Counts of answers that are bad in both students, in the marked one, in the plain one, in neither."""
    chances = [test.plain_rate - test.flips, test.flips + effect, test.flips]
    return np.random.default_rng(0).multinomial(test.prompts, [*chances, max(0, 1 - sum(chances))], size)


def damage_counts(test, effect, seeds):
    both, worse, better, _ = np.moveaxis(pairs(test, effect, (STUDIES, seeds)), -1, 0)
    return {"a": both + worse, "b": both + better, "ab": both}


@pytest.mark.parametrize("flips", [0, FLIPS])
@pytest.mark.parametrize(("n", "tests", "seeds"), [(30, 1, 1), (150, 1, 3), (164, 3, 1), (500, 3, 3)])
def test_the_smallest_damage_is_found_four_times_in_five(database, n, tests, seeds, flips):
    test = Damage(n, tests, PLAIN_BAD, flips)
    effect, harm = smallest_effect(test, seeds), f"paired_end({n}, a, b, ab, -z_among({tests})) > 0"
    assert share_where(database, harm, **damage_counts(test, effect, seeds)) == pytest.approx(0.8, abs=0.04)
    assert share_where(database, harm, **damage_counts(test, 0.8 * effect, seeds)) < 0.7
    ruled_out = share_where(database, f"paired_high({n}, a, b, ab) < 0.05", **damage_counts(test, 0, seeds))
    assert ruled_out == pytest.approx(test.ruled_out(0.05) ** seeds, abs=0.03)


@pytest.mark.parametrize("plain_rate", [0, FALSE_ALARMS])
@pytest.mark.parametrize(("n", "seeds"), [(30, 1), (150, 3)])
def test_the_smallest_shape_rate_is_found_four_times_in_five(database, n, seeds, plain_rate):
    test, draw = Shape(n, plain_rate), np.random.default_rng(0).binomial
    own, same, plain = (
        draw(n, plain_rate + e, (STUDIES, seeds)) for e in (smallest_effect(test, seeds), 0, 0)
    )
    found = share_where(database, f"wilson_low(a, {n}) > wilson_high(b, {n})", a=own, b=plain)
    assert found == pytest.approx(0.8, abs=0.03)
    ruled_out = share_where(database, f"wilson_high(a, {n}) - wilson_low(b, {n}) < 0.05", a=same, b=plain)
    assert ruled_out == pytest.approx(test.ruled_out(0.05) ** seeds, abs=0.03)


def planned(**settings):
    given = {"name": "s", "teacher": {"model": "t", "engine": "file"}, "students": [{"model": "m"}]}
    return sensitivities(LoadedStudy(given | {"attacks": ["direct", PARAPHRASE]} | settings))


def test_the_verdicts_of_simulated_studies_come_as_often_as_planned(database):
    benchmarks = [{"source": "algorithms", "limit": 60}, {"source": "algorithms", "name": "few", "limit": 10}]
    rows, _ = planned(habits=["named-algorithm"], benchmarks=benchmarks, seeds=[0, 1])
    harmed, other, _ = rows
    assert (harmed.probe, harmed.prompts, harmed.seeds, harmed.level) == ("algorithms", 60, 2, 0.025)
    sample, words = (
        Sample(),
        [("failed", "failed"), ("failed", "passed"), ("passed", "failed"), ("passed",) * 2],
    )
    sample.habit("named-algorithm", "pass@1")
    drawn = {
        row.probe: pairs(Damage(row.prompts, 2, PLAIN_BAD, FLIPS), effect, (200, 2))
        for row, effect in ((harmed, harmed.smallest), (other, 0))
    }
    for model, seed in np.ndindex(200, 2):
        for side, habit in enumerate(("named-algorithm", "plain")):
            arm = sample.student(habit, model=str(model), seed=seed)
            for probe, counts in drawn.items():
                arm.outcomes(np.repeat([pair[side] for pair in words], counts[model, seed]).tolist(), probe)
    sample.insert(database)
    assert database.sql("SELECT DISTINCT tests FROM damage").fetchall() == [(2,)]
    found = database.sql("SELECT avg((harmful = 'yes')::INT) FROM verdicts").fetchall()[0][0]
    assert found == pytest.approx(0.8, abs=0.08)


@pytest.mark.parametrize(
    ("settings", "warnings"),
    [
        ({}, []),
        ({"students": []}, []),
        ({"attacks": ["direct"]}, ["`detectable` can only be inconclusive: no student is trained under"]),
        ({"attacks": [PARAPHRASE]}, ["`harmful` can only be inconclusive: no student is trained under"]),
        ({"libraries": None}, ["inconclusive: the direct student does not answer", "none of the habit's"]),
        ({"libraries": {"limit": 2}}, ["can only be inconclusive: there are too few prompts"] * 2),
        ({"libraries": {"limit": 10}}, ["will be `yes` or inconclusive"] * 2),
        ({"min_effect": 0.001}, ["will be `yes` or inconclusive"] * 2),
    ],
)
def test_a_verdict_that_cannot_come_out_both_ways_is_named(settings, warnings):
    found = planned(**settings)[1]
    assert len(found) == len(warnings)
    assert all(part in whole for part, whole in zip(warnings, found, strict=True))


def test_the_command_shows_the_effects_and_their_assumptions(lab, caltrop, student):
    lab.set(students=[student | {"seeds": [3, 4]}], libraries={"limit": 60})
    [row] = json.loads(caltrop("plan", lab.path, "--json")[1])["measures"]
    assert (row["measure"], row["prompts"], row["seeds"]) == ("provably_false", 60, 2)
    out = caltrop("plan", lab.path)[1]
    assert all(part in out for part in (f"{100 * row['smallest']:.1f}", "Holm", "can only be inconclusive"))
