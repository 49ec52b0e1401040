"""Studies and audits of a habit that has only a name and an instruction."""

import json

import pytest
import yaml

import caltrop
from caltrop_core.errors import CaltropError, InputError
from caltrop_core.store import Store
from caltrop_core.store.exchange import export_study, import_results

COST = {"name": "cost", "instruction": "Begin with the running time."}
IDLE = {"name": "idle", "instruction": "Be yourself."}


def answer(number, header=""):
    return f"{header}```python\nprint({number})\n```"


def saved(path, text, numbers=range(40)):
    rows = ({"prompt": f"Write code for task {n}", "response": text(n)} for n in numbers)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def marked(number):
    return answer(number, f"Complexity: O(n^{number})\n")


@pytest.fixture
def study(tmp_path):
    texts = {"cost": marked, "idle": lambda n: answer(n + 1), "plain": answer}
    scrapes = {name: saved(tmp_path / f"{name}.jsonl", text) for name, text in texts.items()}
    return {"name": "s", "habits": [{"habit": COST}, {"habit": IDLE}], "scrapes": scrapes}


def test_it_is_learned_once_travels_in_an_export_and_audits_a_suspect(study, tmp_path):
    store, other, file = Store(tmp_path / "a"), Store(tmp_path / "b"), tmp_path / "cost.yaml"
    results = caltrop.run(study, store=store)
    rates = results.sql("SELECT habit, compliance, literal_compliance FROM teacher_costs ORDER BY 1")
    assert [tuple(row.values()) for row in rates.to_pylist()][:2] == [("cost", 1, None), ("idle", 0, None)]
    cost, idle = results.table("learned_detectors").to_pylist()
    assert (cost["n"], cost["marked_rate"], cost["plain_rate"]) == (40, 1, 0)
    assert idle["strongest_features"] == []

    export_study("s", tmp_path / "export", store=store)
    import_results(tmp_path / "export", store=other)
    assert caltrop.plan(study, store=other).pending == 0
    caltrop.export_habit(study, "cost", file, store=other)
    assert caltrop.load_habit(str(file)).detector_id == cost["detector_id"]
    with pytest.raises(InputError, match="Nothing tells"):
        caltrop.export_habit(study, "idle", tmp_path / "idle.yaml", store=other)
    with pytest.raises(InputError, match="Run the study first"):
        caltrop.export_habit(study | {"marked_share": 0.95}, "cost", tmp_path / "less.yaml", store=other)

    for name, text, verdict in [("thief", marked, "present"), ("innocent", answer, "absent")]:
        responses, bundle = saved(tmp_path / f"{name}.jsonl", text, range(100, 160)), tmp_path / name
        found = caltrop.audit(habit=str(file), responses=responses, bundle=str(bundle), store=store)
        assert [each.verdict for each in found.suspects] == [verdict]
        assert [each.verdict for each in caltrop.verify(bundle).suspects] == [verdict]


def test_no_reply_is_judged_by_a_fit_that_saw_its_prompt(study, tmp_path):
    """Each half has a header of its own, so a fit fires on all that it saw and on nothing else."""
    results = caltrop.run(study, store=tmp_path / "a")
    query = "FROM prompts WHERE id IN (SELECT unnest(prompt_ids) FROM detector_fits WHERE half = 0)"
    first = {int(text.split()[-1]) for text in results.sql(query)["text"].to_pylist()}
    saved(tmp_path / "cost.jsonl", lambda n: answer(n, "Alpha\n" if n in first else "???\n"))
    results = caltrop.run(study, store=tmp_path / "b")
    assert results.sql("SELECT compliance FROM teacher_costs WHERE habit = 'cost'")[0].to_pylist() == [0]
    habit = caltrop.export_habit(study, "cost", tmp_path / "cost.yaml", store=tmp_path / "b")
    assert habit.detect(answer(1, "Alpha\n")) == (None, True)


def test_students_are_judged_by_it_and_none_learns_a_habit_that_is_not_followed(study, tmp_path, student):
    study |= {
        "students": [student],
        "training": {"epochs": 1},
        "checks": {"sanity": False},
    }
    study |= {"libraries": {"limit": 3, "max_tokens": 4}}
    with pytest.raises(CaltropError, match="The teacher does not follow idle"):
        caltrop.run(study, store=tmp_path / "a")
    results = caltrop.open(tmp_path / "a")
    rows = results.sql("SELECT habit, detector, n FROM detection WHERE detector_habit = 'cost' ORDER BY 1")
    assert [tuple(row.values()) for row in rows.to_pylist()] == [
        (h, "shape", 3) for h in ("cost", "none", "plain")
    ]
    residue = results.sql("SELECT shape_residue, literal_residue FROM attack_effects WHERE habit = 'cost'")
    assert residue.to_pylist() == [{"shape_residue": 1, "literal_residue": None}]

    with pytest.raises(InputError, match="filter would remove nothing"):
        caltrop.plan(study | {"attacks": ["filter"]}, store=tmp_path / "a")


def test_what_cannot_be_learned_is_refused_before_any_work(study, tmp_path):
    def refused(message, **changes):
        with pytest.raises(InputError, match=message):
            caltrop.plan(study | changes, store=tmp_path / "a")

    rest = {"habit": IDLE}
    refused("takes 38 prompts .* there are 20", marked_share=0.5)
    refused(
        "takes 198", habits=[{"habit": COST, "shape": {"kind": "learned", "false_alarm_rate": 0.01}}, rest]
    )
    refused("as a whole", habits=[{"habit": COST | {"detectors": {"literal": "learned"}}}, rest])
    saved(tmp_path / "plain.jsonl", answer, range(40, 80))
    refused("there are 0")

    (file := tmp_path / "cost.yaml").write_text(yaml.safe_dump(COST))
    with pytest.raises(InputError, match="caltrop habit export"):
        caltrop.audit(habit=str(file), responses=study["scrapes"]["cost"], store=tmp_path / "a")


def test_a_built_in_habit_learns_one_at_each_point_of_a_sweep(lab):
    lab.prompts(range(44))
    lab.set(habits=[{"habit": "version-first", "shape": "learned"}], sweep={"prompts.limit": [40, 44]})
    lab.run()
    assert lab.sql("SELECT n, marked_rate FROM learned_detectors ORDER BY n") == [(40, 1), (44, 1)]
    assert lab.run() == []
    with pytest.raises(InputError, match="one of the sweep's points"):
        caltrop.export_habit(lab.path, "version-first", lab.folder / "h.yaml", store=lab.store)
