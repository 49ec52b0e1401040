"""Faults that need no cluster. Each ends with the rows of a clean run."""

import random
import threading
from collections import Counter
from dataclasses import replace

import pytest
from chat_server import Answer, Fault, HangUp
from lab import obedient

from caltrop_core.engines.api import calls
from caltrop_core.engines.budget import OverBudgetError
from caltrop_core.engines.engine import Worker
from caltrop_core.errors import CaltropError, InputError, LostError
from caltrop_core.experiment.experiment import Experiment
from caltrop_core.planning.plan import plan_study
from caltrop_core.store import Store
from caltrop_core.store.flags import flags_since, verdicts_of
from caltrop_core.study.study import LoadedStudy
from caltrop_core.training import snapshots

# A dollar for each token written.
PRICED = {"price": {"input": 0, "output": 1e6}, "max_tokens": 10}


def test_a_server_that_fails_three_requests_in_ten_gives_the_rows_of_a_clean_run(lab, monkeypatch):
    monkeypatch.setattr(calls, "FIRST_BACKOFF_SECONDS", 0.001)
    lab.prompts(range(100))
    lab.set(
        teacher={"timeout": 2, "retries": 1, "temperature": 0, "concurrency": 32}, checks={"max_failed": 0}
    )
    lab.run()
    clean, lab.store = lab.rows(), Store(lab.folder / "faulty")
    chance, lock, answered = random.Random(0), threading.Lock(), Counter()
    faults = [Fault(429), Fault(500), Fault(200, raw='{"choices": ['), Answer("late", delay=60), HangUp()]

    def unreliable(body):
        with lock:
            if chance.random() < 0.3:
                return chance.choice(faults)
            answered[str(body["messages"])] += 1
        return obedient(body)

    lab.server.respond = unreliable
    with pytest.raises(CaltropError, match="Run again"):
        lab.run()
    lab.set(teacher={"retries": 20})
    lab.run()
    assert lab.rows() == clean
    assert list(answered.values()) == [1] * 200


def test_the_cap_is_never_passed_and_the_next_run_pays_only_for_the_rest(lab):
    lab.set(teacher=PRICED)
    lab.server.respond = lambda body: Answer(obedient(body), usage=(5, 4), delay=0.01)
    with pytest.raises(OverBudgetError):
        lab.run(max_dollars=50)
    # The twelfth would fit at its real cost, but not at its greatest.
    assert lab.sql("SELECT count(*), sum(dollars) FROM replies") == [(lab.calls, 44)]
    assert lab.sql("SELECT count(*) FROM arms WHERE status = 'failed'") == [(0,)]
    assert plan_study(lab.path, store=lab.store).estimate.dollars == 90
    lab.run(max_dollars=50)
    assert lab.calls == 9


def test_a_request_that_timed_out_counts_against_the_cap_and_a_refused_one_does_not(lab, monkeypatch):
    monkeypatch.setattr(calls, "FIRST_BACKOFF_SECONDS", 0.001)
    lab.set(teacher=PRICED | {"concurrency": 1, "timeout": 0.5})
    outcomes = iter([Fault(500)] * 3 + [Answer("late", delay=60)] * 9)
    lab.server.respond = lambda body: next(outcomes)
    with pytest.raises(OverBudgetError):
        lab.run(max_dollars=25)
    assert lab.calls == 5


def test_a_cap_needs_a_known_price(lab):
    lab.set(max_dollars=1)
    with pytest.raises(InputError, match="price of openai/teacher is unknown"):
        plan_study(lab.path, store=lab.store)


def test_the_estimate_covers_a_paraphraser_and_a_judge_until_they_have_answered(lab, student):
    helper = lab.settings["teacher"] | {"price": {"input": 0, "output": 1e6}}
    del helper["probe"]
    lab.set(
        teacher={"price": {"input": 0, "output": 0}},
        students=[student],
        seeds=[0, 1],
        attacks=[{"name": "paraphrase", "model": helper, "max_tokens": 100}],
        judge=helper | {"max_tokens": 1},
    )
    # Both seeds share the ten rewrites. Five arms' three answers are judged.
    for until, dollars in (("scrape", 1015), ("attack", 1015), ("score", 15)):
        assert plan_study(lab.path, store=lab.store).estimate.dollars == dollars
        lab.run(until)
    assert plan_study(lab.path, store=lab.store).estimate.requests == 0


def test_a_lost_shard_is_sent_again_without_what_it_saved_but_not_for_ever(lab):
    lab.run()
    lab.prompts(range(20))
    scheduler = Experiment(LoadedStudy(lab.path), lab.store).scheduler

    def do(unit, error=None, **changes):
        replace(unit, **changes).perform(Worker(lab.store.files))
        lab.store.commit_inbox()
        scheduler.ended(unit, error)
        return scheduler.pending()[-1:]

    [shard] = do(scheduler.pending()[0])
    [rest] = do(shard, LostError("gone"), requests=shard.requests[:4])
    assert rest.requests == shard.requests[4:]
    for _ in range(3):
        assert rest.id in {unit.id for unit in scheduler.pending()}
        scheduler.ended(rest, LostError("gone"))
    assert rest.id not in {unit.id for unit in scheduler.pending()}
    with pytest.raises(CaltropError, match="gone"):
        scheduler.raise_failures()


def test_an_interrupted_training_resumes_from_its_snapshot_and_gives_the_same_student(
    lab, student, monkeypatch
):
    lab.set(students=[student], training={"epochs": 2, "batch_size": 3, "checkpoint_seconds": 0})
    lab.run("distill")
    clean, lab.store = lab.rows(), Store(lab.folder / "interrupted")
    save, steps = snapshots.Snapshots.on_save, []

    def interrupting(self, args, state, control, **event):
        save(self, args, state, control)
        steps.append(state.global_step)
        if len(steps) in (2, 5):
            raise KeyboardInterrupt

    monkeypatch.setattr(snapshots.Snapshots, "on_save", interrupting)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            lab.run("distill")
    lab.run("distill")
    assert steps == [*range(1, 8)] * 2
    assert lab.rows() == clean
    assert lab.store.files.sizes("snapshots") == {}


def test_an_adapter_that_changes_nothing_is_refused(student, tmp_path):
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForCausalLM

    from caltrop_core.audit import AuditRequest, audit

    base = AutoModelForCausalLM.from_pretrained(student["model"])
    get_peft_model(base, LoraConfig(target_modules="all-linear")).save_pretrained(tmp_path / "idle")
    request = AuditRequest(habit="version-first", models=[student | {"adapter": str(tmp_path / "idle")}])
    with pytest.raises(InputError, match="changes nothing"):
        audit(request, store=Store(tmp_path / "store"))


def test_a_rerun_flags_a_verdict_that_changed_and_a_family_that_shows_no_habit(lab, student):
    (lab.folder / "families.yaml").write_text(f"students: ['{student['model']}']")
    assert [
        s.model for s in LoadedStudy(lab.path, families=str(lab.folder / "families.yaml")).settings.students
    ] == [student["model"]]
    lab.set(students=[student])
    lab.run()
    before = verdicts_of(lab.store, "lab")
    assert [flag["flag"] for flag in flags_since(before, lab.store, "lab")] == ["habit fails"]
    before[0]["harmful"] = "yes"
    assert flags_since(before, lab.store, "lab")[0]["reason"] == "harmful was yes, and is inconclusive."
