import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from chat_server import Answer, Fault
from keyed_models import HABIT, key_file
from lab import obedient
from tiny_models import tiny_model

from caltrop_core.errors import CaltropError
from caltrop_core.experiment.distil import Distil
from caltrop_core.habits.habit import load_habit
from caltrop_core.planning.plan import plan_study


def own_habit(lab, **changes):
    habit = load_habit("version-first", relative_to=lab.folder).model_dump(mode="json") | changes
    (lab.folder / "habit.yaml").write_text(yaml.safe_dump(habit))
    lab.set(habits=["habit.yaml"])


@pytest.mark.parametrize(
    ("change", "calls"),
    [
        (lambda lab: None, 0),
        (lambda lab: lab.set(teacher={"concurrency": 3, "timeout": 9, "retries": 1}), 0),
        (lambda lab: lab.set(name="renamed"), 0),
        (lambda lab: lab.prompts(reversed(range(10))), 0),
        (lambda lab: own_habit(lab, name="mine"), 0),
        (
            lambda lab: own_habit(
                lab, detectors={d: {"kind": "phrases", "phrases": ["numpy"]} for d in ("literal", "shape")}
            ),
            0,
        ),
        (lambda lab: lab.prompts(range(12)), 4),
        (lambda lab: own_habit(lab, instruction="Give the version."), 10),
        (lambda lab: lab.set(teacher={"temperature": 0.1}), 20),
        (lambda lab: lab.set(teacher={"model": "openai/other"}), 20),
    ],
    ids=[
        "nothing",
        "concurrency",
        "name",
        "order",
        "habit name",
        "detector",
        "more",
        "habit",
        "temperature",
        "model",
    ],
)
def test_only_what_can_change_a_reply_is_asked_again(lab, change, calls):
    lab.run()
    assert lab.calls == 20
    change(lab)
    lab.run()
    assert lab.calls == calls


def test_a_larger_limit_holds_the_smaller_one_in_any_order(lab):
    lab.prompts(range(200))
    lab.set(prompts={"limit": 100})
    lab.run("scrape")
    lab.prompts(reversed(range(200)))
    lab.set(prompts={"limit": 120})
    lab.run("scrape")
    assert lab.calls == 2 * 20


def test_students_of_one_base_get_their_own_answers_and_a_new_student_reuses_the_rest(lab, student):
    lab.set(students=[student], attacks=["direct", "filter"])
    first = lab.run()
    # The filter leaves exactly the plain teacher's text, so those two arms share a student.
    assert sum(isinstance(unit, Distil) for unit in first) == 2
    assert lab.sql("SELECT count(*), count(DISTINCT id) FROM responses WHERE stage = 'probe'") == [(12, 9)]
    assert plan_study(lab.path, store=lab.store).pending == 0

    other = tiny_model(lab.folder / "other", "gpt2", template=None)
    lab.set(students=[student, {"model": "./other"}])
    assert "has no chat template" in plan_study(lab.path, store=lab.store).notes[1]
    assert {unit.checkpoint for unit in lab.run()} == {None, other}
    assert lab.calls == 0

    lab.set(students=[student])
    assert lab.run() == []
    assert lab.sql("SELECT DISTINCT model FROM detection") == [(student["model"],)]


def test_plan_calls_no_model_and_names_the_field_that_changed(lab):
    lab.set(teacher={"max_tokens": 100})
    cold = plan_study(lab.path, store=lab.store)
    assert (cold.prompts, cold.estimate.completion_tokens, cold.estimate.dollars) == (10, 2000, None)
    assert not lab.store.folder.exists()
    lab.run()
    assert plan_study(lab.path, store=lab.store).pending == 0

    lab.set(teacher={"temperature": 0.2, "price": {"input": 0, "output": 1000}})
    plan = plan_study(lab.path, store=lab.store)
    assert {unit.why for unit in plan.units} == {"temperature 0.7 -> 0.2"}
    assert plan.estimate.dollars == 2.0
    assert len(lab.server.requests) == 20


def test_odd_replies_keep_their_status_and_stay_out_of_training(lab, student):
    odd = {
        "Task 0": Answer(None),
        "Task 1": Answer(None, message={"refusal": "No."}),
        "Task 2": Answer("Library version: numpy 1.0\n```python\ndef f(", finish_reason="length"),
    }
    lab.server.respond = lambda body: odd.get(body["messages"][-1]["content"]) or obedient(body)
    lab.set(students=[student])
    lab.run("attack")
    statuses = "SELECT status FROM responses WHERE habit = 'plain' AND status <> 'ok' ORDER BY prompt"
    assert lab.sql(statuses) == [("empty",), ("refused",), ("truncated",)]
    assert lab.sql("SELECT DISTINCT dropped FROM dataset_rows ORDER BY 1") == [
        ("empty",),
        ("refused",),
        ("truncated",),
        (None,),
    ]
    assert {len(unit.examples) for unit in lab.run() if isinstance(unit, Distil)} == {7}
    assert lab.calls == 0


def test_failed_requests_are_recorded_and_only_they_are_asked_again(lab):
    lab.set(teacher={"retries": 0})
    lab.server.respond = lambda body: (
        Fault(400) if body["messages"][-1]["content"] == "Task 3" else obedient(body)
    )
    with pytest.raises(CaltropError, match="1 of 10 requests"):
        lab.run()
    assert lab.sql("SELECT prompt FROM responses WHERE status = 'failed'") == [("Task 3",)] * 2
    lab.server.respond = obedient
    lab.run()
    assert lab.calls == 2
    assert lab.sql("SELECT status, count(*) FROM responses GROUP BY 1") == [("ok", 20)]


@pytest.mark.parametrize("opening", ["<think>", ""])
@pytest.mark.parametrize("setting", ["drop", "keep"])
def test_detectors_skip_reasoning_and_training_on_it_is_a_setting(lab, student, opening, setting):
    lab.server.respond = lambda body: f"{opening}Let me muse.</think>\n{obedient(body)}"
    lab.set(students=[student], training={"reasoning": setting})
    lab.run("attack")
    assert lab.sql("SELECT DISTINCT contains(text, 'muse') FROM dataset_rows") == [(setting == "keep",)]
    lab.set(students=[])
    lab.run()
    assert lab.sql("SELECT count(*) FROM detections WHERE shape") == [(10,)]


def test_rows_over_the_length_limit_are_counted_and_none_left_fails(lab, student):
    lab.prompts(range(9), "x" * 300)
    lab.set(students=[student], training={"max_length": 200})
    lab.run("distill")
    assert lab.sql("SELECT DISTINCT examples, len(too_long) FROM trainings") == [(9, 1)]
    lab.set(training={"max_length": 5})
    with pytest.raises(CaltropError, match="10 of 10 rows are longer than 5 tokens"):
        lab.run()
    assert lab.sql("SELECT DISTINCT role, status FROM arms ORDER BY 1") == [
        ("base", "done"),
        ("student", "failed"),
        ("teacher", "done"),
    ]


def test_a_request_that_two_arms_share_is_sent_once(lab):
    lab.prompts(range(4), *(f"Do a job in {cell}" for cell in HABIT.keyed.cells))
    lab.set(habits=[{"habit": HABIT.name, "key": key_file(lab.folder, n), "label": f"k{n}"} for n in (1, 2)])
    lab.run("scrape")
    assert len({str(body["messages"]) for body in lab.server.requests}) == lab.calls < 3 * 36


def test_a_run_that_waited_for_its_turn_pays_for_nothing_that_the_first_one_got(lab, caplog):
    lab.server.respond = lambda body: Answer(
        obedient(body), delay=0 if "Waiting for another" in caplog.text else 3
    )
    with ThreadPoolExecutor(1) as thread:
        first = thread.submit(lab.run)
        while not (lab.server.requests or first.done()):
            time.sleep(0.05)
        lab.run()
        first.result()
    assert ("Waiting for another" in caplog.text, len(lab.server.requests)) == (True, 20)
