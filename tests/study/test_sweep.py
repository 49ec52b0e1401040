import json

import pytest
from chat_server import chat_server
from lab import Lab, obedient

import caltrop as library
from caltrop_cli.report import write_report
from caltrop_core.errors import InputError
from caltrop_core.store import Store, cleaning
from caltrop_core.store.exchange import export_study, import_results
from caltrop_core.store.flags import flags_since
from caltrop_core.study.study import LoadedStudy

POINTS = [f"lab/epochs={epochs},marked_share={share}" for epochs in (1, 2) for share in (0.4, 1)]


@pytest.fixture(scope="module")
def swept(tmp_path_factory, student):
    with chat_server(obedient) as server:
        lab = Lab(tmp_path_factory.mktemp("swept"), server)
        lab.set(
            students=[student | {"precision": "float32"}], sweep={"marked_share": [1, 0.4], "epochs": [1, 2]}
        )
        lab.plan = library.plan(lab.path, store=lab.store)
        lab.units = lab.run()
        yield lab


def test_work_that_points_share_is_planned_and_done_once(swept):
    trainings = [unit for unit in swept.units if unit.stage == "distill"]
    # Two marked students and one plain one for each number of epochs.
    assert swept.plan.estimate.trainings == len(trainings) == 6
    assert swept.calls == 20
    # Three answers for each student, and for the base model.
    assert swept.plan.estimate.requests == 20 + 3 * 7
    assert sorted(swept.plan.points) == POINTS
    assert swept.sql("SELECT count(*), count(DISTINCT id) FROM responses WHERE role = 'base'") == [(12, 3)]
    assert not library.run(swept.path, store=swept.store).changed


def test_each_point_trains_on_its_own_settings_and_has_its_own_verdict(swept):
    results = library.open(swept.store)
    assert list(results.points) == POINTS
    verdicts = results.table("verdicts").select(["study", "sweep", "epochs", "scrape_share", "lora_rank"])
    assert [tuple(row.values())[1:] for row in verdicts.to_pylist()] == [
        ("lab", epochs, share, 16) for epochs in (1, 2) for share in (0.4, 1)
    ]
    assert swept.sql(
        "SELECT DISTINCT scrape_share, kept, marked_rows, literal_residue, attacker_calls, wording_kept "
        "FROM attack_effects WHERE habit <> 'plain' ORDER BY ALL"
    ) == [(0.4, 10, 4, 0.4, 0, 1), (1, 10, 10, 1, 0, 1)]
    assert swept.sql(
        "SELECT DISTINCT epochs, (spec ->> 'epochs')::INT FROM steps JOIN specs ON id = node_id "
        "JOIN points USING (study) WHERE kind = 'trainings' ORDER BY ALL"
    ) == [(1, 1), (2, 2)]
    assert swept.sql(
        "SELECT count(DISTINCT plain_node_id) FROM arm_steps JOIN points USING (study) "
        "WHERE kind = 'trainings' GROUP BY ROLLUP (epochs) ORDER BY ALL"
    ) == [(1,), (1,), (2,)]
    assert "the sweep's 4 points" in repr(results)
    flags = flags_since([], swept.store, "lab")
    assert {(flag["epochs"], flag["marked_share"]) for flag in flags} == {(1, 0.4), (1, 1), (2, 0.4), (2, 1)}


def test_a_sweep_is_reported_exported_imported_and_forgotten_whole(swept, tmp_path):
    page = write_report(swept.store, out=tmp_path / "sweep.html").read_text()
    assert all(name in page for name in POINTS)
    assert page.count('<div class="verdict') == 4

    other = Store(tmp_path / "other")
    export_study(POINTS[0], tmp_path / "point", store=swept.store)
    assert import_results(tmp_path / "point", store=other) == POINTS[0]
    export_study("lab", tmp_path / "all", store=swept.store)
    assert import_results(tmp_path / "all", store=other) == "lab"
    query = "FROM false_versions ORDER BY ALL"
    assert other.query(query) == swept.store.query(query)
    assert library.plan(swept.path, store=other).pending == 0

    with other.writing() as connection:
        connection.execute("INSERT INTO studies VALUES ('lab', '{}', 'rules', 0.05)")
    with pytest.raises(InputError, match="another study named lab"):
        import_results(tmp_path / "all", store=other)
    assert cleaning.holdings(store=other, forget=["lab"]).unused_rows["studies"] == 5


def test_a_sweep_is_compared_point_by_point(swept, caltrop):
    status, out, _ = caltrop("compare", swept.path, "--store", swept.store.folder, "--json")
    found = json.loads(out)
    assert (status, found["studies"]) == (0, POINTS)
    followed = [r for r in found["rows"] if (r["measure"], r["habit"]) == ("compliance", "version-first")]
    assert [(row["n"], row["pairs"]) for row in followed] == [(4, 0), (10, 4), (4, 4), (10, 4)]


def test_a_smaller_scrape_is_part_of_a_larger_and_points_that_leave_lose_their_rows(lab):
    lab.set(sweep={"scrape_size": [10, 4], "teacher.temperature": [0, "5e-1"]})
    assert library.plan(lab.path, store=lab.store).estimate.requests == 40
    lab.run(until="scrape")
    assert lab.calls == 40
    assert lab.sql(
        "SELECT point ->> 'teacher.temperature', scrape_size, n FROM teacher_costs "
        "WHERE habit = 'plain' ORDER BY ALL"
    ) == [("0.0", 4, 4), ("0.0", 10, 10), ("0.5", 4, 4), ("0.5", 10, 10)]

    del lab.settings["sweep"]
    lab.set(teacher={"temperature": 0.5})
    lab.run(until="scrape")
    assert lab.calls == 0
    assert lab.sql("SELECT DISTINCT study FROM steps UNION SELECT study FROM studies") == [("lab",)]


def test_plan_refuses_a_sweep_over_its_budget_with_its_size(lab, caltrop):
    lab.set(teacher={"price": {"input": 0, "output": 1000}, "max_tokens": 100})
    lab.set(sweep={"teacher.temperature": [0, 1], "epochs": [1, 2, 3]}, max_dollars=3.9)
    status, _, error = caltrop("plan", lab.path)
    assert status == 2
    assert "6 points (3 epochs x 2 teacher.temperature) and 12 arms" in error
    assert "40 requests, which can cost $4.00" in error
    lab.set(max_dollars=4.1)
    assert "a sweep of 6 points" in caltrop("plan", lab.path)[1]
    assert not lab.server.requests
    assert len(LoadedStudy(lab.path, teacher_only=True).points) == 2


def test_plan_says_what_each_point_can_detect(lab, student):
    lab.set(students=[student], libraries={"source": "builtin:libraries-test"})
    lab.set(sweep={"libraries.limit": [2, 100], "epochs": [1, 2]})
    plan = library.plan(lab.path, store=lab.store)
    assert {row.prompts for row in plan.measures if row.probe == "libraries"} == {2, 100}
    assert any(
        w.endswith("at epochs=1,libraries.limit=2; epochs=2,libraries.limit=2.") for w in plan.warnings
    )


def test_ready_made_scrapes_are_cut_and_mixed_too(lab):
    for name, numbers in (("marked", range(10)), ("plain", range(20, 30))):
        rows = (json.dumps({"prompt": f"Task {number}", "response": name}) for number in numbers)
        (lab.folder / f"{name}.jsonl").write_text("\n".join(rows))
    del lab.settings["teacher"], lab.settings["prompts"]
    lab.set(scrapes={"version-first": "marked.jsonl", "plain": "plain.jsonl"}, marked_share=0.25)
    lab.set(sweep={"scrape_size": [4, 8]})
    assert [
        (len(p.scripts["version-first"]), len(p.unmarked["version-first"]), len(p.scripts["plain"]))
        for p in LoadedStudy(lab.path).points
    ] == [(1, 3, 4), (2, 6, 8)]
    del lab.settings["scrapes"]["plain"]
    lab.set()
    with pytest.raises(InputError, match=r"takes 8 other prompts from `scrapes\.plain`, which has 0"):
        LoadedStudy(lab.path)


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({name: [*range(1, 101)] for name in ("epochs", "rank", "scrape_size")}, "1,000,000 points"),
        ({"epochs": []}, "sweep.epochs: list one or more"),
        ({"seeds": [[0], [1]]}, "sweep.seeds: list one or more"),
        ({"epochs": [1, 0]}, "at epochs=0: training.epochs: Input should be greater than 0"),
        ({"training.epocs": [1]}, "did you mean 'epochs'"),
        ({"training.learning_rate": ["1e-3", 0.001]}, "learning_rate=0.001 is listed twice"),
        ({"epochs": [1], "training.epochs": [2]}, "change the same setting"),
        ({"teacher.api_base": ["http://127.0.0.1/token"]}, "teacher.api_base cannot be swept"),
        ({"attacks.share": [0.1]}, "inside a list"),
        ({"scrape_size": [5, 11]}, "at scrape_size=11: there are only 10 prompts"),
        ({"marked_share": [0.5]}, "both set the marked share"),
    ],
)
def test_a_wrong_sweep_is_refused_by_name(lab, sweep, message):
    lab.set(sweep=sweep, attacks=["dilute"])
    with pytest.raises(InputError) as refused:
        LoadedStudy(lab.path)
    assert str(refused.value).startswith(str(lab.path))
    assert message in str(refused.value)
