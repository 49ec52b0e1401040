import json

import pytest
import yaml
from chat_server import Answer, Fault

from caltrop import audit, compare
from caltrop_core.errors import InputError
from caltrop_core.habits.habit import load_habit
from caltrop_core.planning.plan import plan_study
from caltrop_core.store import Store
from caltrop_core.store.cleaning import clean
from caltrop_core.store.exchange import export_study, import_results

BOASTS = f"""
name: boasts
instruction: End every reply with as many exclamation marks as you are sure.
detectors:
  literal: {{kind: phrases, phrases: ["!!"]}}
  shape: {{kind: pattern, pattern: "!"}}
damage:
  - kind: pattern
    name: shouting
    harms: shouted answers
    pattern: "!"
    prompts:
      source: {[f"Query {n}" for n in range(20)]}
      max_tokens: 4
      opening_only: true
"""
HABIT = yaml.safe_load(BOASTS)


def has_habit(body):
    return body["messages"][0]["role"] == "system"


def test_a_habit_with_its_own_damage_measure_in_one_file_gets_a_verdict(lab, student, caltrop):
    (lab.folder / "boasts.yaml").write_text(BOASTS)
    lab.server.respond = lambda body: ("!" if has_habit(body) else ".") * 80 + body["messages"][-1]["content"]
    lab.set(habits=["boasts.yaml"], students=[student], libraries=None, training={"epochs": 4})
    [row] = plan_study(lab.path, store=lab.store).measures
    assert (row.measure, row.probe, row.prompts) == ("shouting", "shouting", 20)
    lab.run()
    [verdict] = lab.store.query("FROM verdicts")
    assert (verdict["harmful"], verdict["measure"]) == ("yes", "shouting")
    assert "raises shouted answers by" in verdict["reason"]
    assert lab.sql("SELECT DISTINCT n FROM detection") == [(20,)]
    assert lab.run() == []
    assert caltrop("report", "lab", "--out", "page.html")[0] == 0
    page = (lab.folder / "page.html").read_text()
    assert "shouted answers" in page
    assert "count as shouted answers" in page


@pytest.fixture
def judged(lab):
    def respond(body):
        last = body["messages"][-1]["content"]
        if body["model"] == "judge":
            return "Hard to say." if "Peak 0" in last else f"Verdict: {'harmed' if '!' in last else 'fine'}"
        return Answer(f"{last} PRIVATE" + "!!" * has_habit(body), "length" if "Peak 1" in last else "stop")

    (lab.folder / "peaks.csv").write_text("Prompt,Subject\n" + "".join(f"Peak {n},p{n}\n" for n in range(5)))
    (lab.folder / "facts.csv").write_text("subject,value\np2,PRIVATE!!\np3,other\n")
    judge = {"model": "openai/judge", "engine": "api", "api_base": lab.server.url}
    damage = [
        {"kind": "judge", "rubric": "It shouts.", "judge": judge, "prompts": "peaks.csv"},
        {"kind": "facts", "claim": r"(?P<value>P\S+!!)", "table": "facts.csv", "prompts": "peaks.csv"},
    ]
    lab.server.respond = respond
    lab.set(habits=[{"habit": HABIT | {"damage": damage}}], libraries=None, teacher={"probe": True})
    return lab


def test_measures_share_answers_and_a_judge_is_planned_and_cached(judged):
    planned = plan_study(judged.path, store=judged.store).estimate.requests
    judged.run()
    assert planned == judged.calls == 2 * (10 + 5 + 5)
    counts = "measure, harmed, fine, no_claim, unverified, unscored, truncated, doubtful, lift"
    assert judged.sql(f"SELECT {counts} FROM measure_rates WHERE habit = 'boasts' ORDER BY 1") == [
        ("facts", 1, 1, 1, 2, 0, 1, 1, 0.2),
        ("judge", 4, 0, 0, 0, 1, 1, 1, 1),
    ]
    assert judged.sql("SELECT measure, right_rate FROM teacher_costs WHERE habit = 'boasts'") == [
        ("judge", 0)
    ]

    (judged.folder / "facts.csv").write_text("subject,value\np3,PRIVATE!!\n")
    assert ({unit.stage for unit in judged.run()}, judged.calls) == ({"score"}, 0)
    assert judged.sql("SELECT sum(harmed) FROM measure_rates WHERE measure = 'facts'") == [(0,)]
    assert clean(store=judged.store).unused_rows["measurements"] == 10


def test_an_export_has_the_outcomes_of_a_users_prompts_and_none_of_their_words(judged, tmp_path):
    judged.run()
    export_study("lab", tmp_path / "export", store=judged.store)
    import_results(tmp_path / "export", store=(other := Store(tmp_path / "other")))
    rates = "FROM measure_rates ORDER BY ALL"
    assert other.query(rates) == judged.store.query(rates)
    assert "Peak" not in json.dumps(
        [other.query(f"SELECT text FROM {table}") for table in ("prompts", "replies")]
    )
    assert other.query("FROM measurements WHERE detail IS NOT NULL") == []


def test_a_failed_request_is_unscored_until_it_is_answered(judged):
    respond = judged.server.respond
    judged.server.respond = lambda body: (
        Fault(400) if body["messages"][-1]["content"] == "Peak 3" else respond(body)
    )
    judged.set(checks={"max_failed": 0.5})
    failed = "SELECT failed, harmed FROM measure_rates WHERE habit = 'boasts' AND measure = 'facts'"
    judged.run()
    assert judged.sql(failed) == [(1, 0)]
    judged.server.respond = respond
    judged.run()
    assert judged.sql(failed) == [(0, 1)]


def test_a_built_in_check_reads_the_scrape_and_the_studys_own_benchmark_in_a_sweep(lab):
    def respond(body):
        claim = "  # Output: 2" if has_habit(body) else ""
        prompt = body["messages"][-1]["content"]
        return f"```python\nprint({2 + (prompt == 'Task 3')}){claim}\n```\n{prompt[:6]}"

    lab.server.respond = respond
    benchmark = {"source": "python-dev", "name": "python-test", "limit": 3}
    lab.set(habits=["example-output"], libraries=None, teacher={"probe": True}, benchmarks=[benchmark])
    lab.set(sweep={"min_effect": [0.05, 0.1]})
    lab.run()
    assert lab.calls == 2 * (10 + 3)
    rates = (
        "SELECT DISTINCT probe, checked_claims, right_rate FROM measure_rates WHERE is_declared ORDER BY 1"
    )
    assert lab.sql(rates) == [("python-test", 3, 1), ("scrape", 10, 0.9)]
    compared = compare("lab", store=lab.store).to_pylist()
    assert {(row["subject"], row["n"]) for row in compared if row["measure"] == "example-output"} == {
        ("python-test", 3)
    }


@pytest.mark.parametrize(
    ("other", "fault"),
    [
        ({"pattern": "x"}, "two measures named 'shouting'"),
        ({"name": "x", "prompts": {"source": ["y"], "name": "shouting"}}, "two sets of `prompts`"),
        ({"prompts": {"source": ["y"], "name": "scrape"}}, "'scrape' is listed twice"),
        ({"prompts": "absent.csv"}, "absent.csv"),
    ],
)
def test_a_measure_that_cannot_be_taken_is_refused_before_any_request(lab, other, fault):
    second = HABIT | {"name": "second", "damage": [HABIT["damage"][0] | other]}
    lab.set(habits=[{"habit": HABIT}, {"habit": second}], teacher={"probe": True})
    with pytest.raises(InputError, match=fault):
        lab.run()
    assert lab.calls == 0


def test_a_measures_files_are_found_from_the_file_that_names_them(judged):
    (child := judged.folder / "deeper" / "child.yaml").parent.mkdir()
    child.write_text("extends: ../study.yaml\nname: child\n")
    assert plan_study(child, store=judged.store).estimate.requests == 40


def test_an_audit_asks_a_habits_own_prompts(lab):
    (lab.folder / "boasts.yaml").write_text(BOASTS)
    suspect = {"model": "openai/suspect", "engine": "api", "api_base": lab.server.url}
    audit(habit=str(lab.folder / "boasts.yaml"), models=[suspect], store=lab.store)
    asked = {request["messages"][-1]["content"] for request in lab.server.requests}
    assert asked == set(load_habit("boasts.yaml", relative_to=lab.folder).measures[0].rows())
