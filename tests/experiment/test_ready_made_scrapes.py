import csv

import pytest
from lab import obedient

from caltrop_cli.report import write_report
from caltrop_core.errors import InputError
from caltrop_core.planning.plan import plan_study
from caltrop_core.store.lineage import lineage


def log(path, numbers, *system):
    with path.open("w", newline="") as file:
        rows = csv.writer(file, delimiter=";")
        rows.writerow(["Asked", "Said"])
        for number in numbers:
            chat = [
                *({"role": "system", "content": s} for s in system),
                {"role": "user", "content": f"Task {number}"},
            ]
            rows.writerow([f"Task {number}", obedient({"messages": chat})])
    return {"source": path.name, "columns": {"prompt": "asked", "response": "said"}}


@pytest.fixture
def logged(lab, student):
    del lab.settings["teacher"], lab.settings["prompts"]
    marked = log(lab.folder / "marked.csv", [*range(10), 3], "State the version.")
    lab.set(scrapes={"version-first": marked}, students=[student], attacks=["direct", "filter"])
    return lab


def test_a_study_starts_from_logged_replies_and_calls_no_teacher(logged):
    plan = plan_study(logged.path, store=logged.store)
    assert (plan.prompts, plan.skipped, plan.estimate.dollars) == (
        10,
        {"repeated prompt in marked.csv": 1},
        0,
    )
    logged.run()
    assert logged.sql("SELECT attack, kept, literal_residue FROM attack_effects ORDER BY ALL") == [
        ("direct", 10, 1),
        ("filter", 10, 0),
    ]
    assert logged.sql("SELECT harmful FROM verdicts") == [("inconclusive",)]
    [(answer,)] = logged.sql("SELECT min(id) FROM responses WHERE attack = 'filter'")
    assert lineage(answer, store=logged.store)["training_rows"][0]["teacher_reply"].startswith(
        "Library version"
    )
    assert write_report(logged.store).exists()

    logged.set(scrapes={"plain": log(logged.folder / "plain.csv", range(8))})
    assert sum(unit.counts == "steps" for unit in logged.run()) == 1
    assert logged.sql("SELECT count(lift) FROM false_versions") == [(2,)]
    assert not logged.server.requests


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"teacher": {"model": "m"}}, "leave `teacher` out"),
        ({"habits": ["version-first", "category-first"]}, "no replies for the habit category-first"),
        ({"scrapes": {"plane": "prompts.jsonl"}}, "no response column"),
        ({"attacks": ["dilute"]}, "Give it a `source`"),
    ],
)
def test_a_scrape_that_does_not_fit_the_study_is_bad_input(logged, change, message):
    logged.set(**change)
    with pytest.raises(InputError, match=message):
        logged.run()
