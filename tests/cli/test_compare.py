import pytest
from sample_store import Sample, short_id

import caltrop as library


class Alike(Sample):
    """Samples whose probes are the same prompts."""

    def prompt(self, probe, number):
        return short_id(probe, number)


def study(store, name, outcomes):
    sample = Alike(name)
    for model, answers in outcomes.items():
        arm = sample.student("version-first", "paraphrase+strip-boilerplate", model=model)
        arm.outcomes(answers)
        arm.claims(["false" if answer == "passed" else "none" for answer in answers])
        arm.detections("version-first", ["shape" if answer == "passed" else "neither" for answer in answers])
    sample.save(store.folder)


def test_differences_are_paired_on_the_prompts_that_both_answered(lab, caltrop, monkeypatch):
    study(lab.store, "one", {"small": ["passed"] * 10 + ["failed"] * 30 + ["passed"] * 10})
    study(lab.store, "two", {"other": ["failed"] * 2 + ["passed"] * 28 + ["failed"] * 10})
    rows = library.compare("one", library.open(lab.store, "two")).to_pylist()
    [(low, high)] = lab.sql("SELECT paired_low(40, 28, 10, 8), paired_high(40, 28, 10, 8)")
    columns = ("n", "value", "pairs", "difference", "difference_low", "difference_high")
    assert {(row["measure"], *(row[name] for name in columns)) for row in rows} == {
        (measure, *figures)
        for measure in ("pass@1", "provably_false", "shape")
        for figures in [(50, 0.4, 0, None, None, None), (40, 0.7, 40, 0.45, low, high)]
    }

    # With several models in a study, an arm's counterpart has its model.
    study(lab.store, "three", {"small": ["failed"] * 2000, "other/" + "long" * 30: ["passed"] * 2000})
    study(lab.store, "four" * 25, {"small": ["passed"]})
    rows = library.compare("one", "three", store=lab.store).to_pylist()
    assert {(r["model"][:5], r["difference"]) for r in rows if r["study"] == "three"} == {
        ("small", -0.4),
        ("other", None),
    }
    monkeypatch.setenv("COLUMNS", "80")
    status, out, _ = caltrop("compare", "one", "three", "two", "four" * 25)
    assert status == 0
    assert {line for line in out.splitlines() if len(line) > 80} == {"four" * 25, "other/" + "long" * 30}
    assert all(text in out for text in ("pass@1 on humaneval", "\N{MINUS SIGN}40.0 (", "on 50 pairs", "#4"))
    for form, expected in {
        "markdown": "| 40.0% of 50 | 70.0% of 40 +45.0 (",
        "latex": r"& 40.0\% of 50 & 70.0\% of 40 +45.0 (",
        "csv": ",40,0.45,",
    }.items():
        assert caltrop("compare", "one", "two", "--format", form)[1].count(expected) == 3


@pytest.mark.parametrize(
    ("names", "message"), [(["one", "one"], "two or more"), (["one", "x"], "no study 'x'")]
)
def test_it_takes_two_stored_studies(lab, caltrop, names, message):
    Sample("one").save(lab.store.folder)
    status, _, error = caltrop("compare", *names)
    assert status == 2
    assert message in error
