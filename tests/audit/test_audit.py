import hashlib
import json
from pathlib import Path

import pytest
import yaml
from chat_server import Answer, Fault
from keyed_models import HABIT, PROBES, follows, key_file, save_answers, student_of

from caltrop_core.audit import AuditRequest, audit, forecast, verify
from caltrop_core.audit.verifier import VerificationError
from caltrop_core.errors import CaltropError, InputError
from caltrop_core.habits.habit import load_habit
from caltrop_core.store import Store

KEYED = "version-first-keyed"


def live(lab, *, habit=KEYED, model=(), **settings):
    suspect = {
        "model": "openai/suspect",
        "engine": "api",
        "api_base": lab.server.url,
        "retries": 0,
        **dict(model),
    }
    return AuditRequest(habit=habit, models=[suspect], **settings)


def saved(folder, source, *, habit=KEYED, **settings):
    return audit(AuditRequest(habit=habit, responses=source, **settings), store=Store(folder / "store"))


def test_a_student_matches_its_own_key_alone_and_the_audit_stops_at_once(lab):
    lab.server.respond, keys = student_of(1), [key_file(lab.folder, 1), key_file(lab.folder, 2)]
    request = live(lab, key_files=keys)
    result = audit(request, store=lab.store)
    [found] = result.suspects
    assert (found.verdict, found.queries, len(lab.server.requests)) == ("present", 32, 32)
    assert [(key.finding, key.probes) for key in found.keys] == [
        ("matched", "committed"),
        ("inconclusive", "committed"),
    ]
    assert found.keys[0].p_value == forecast(request).least_p_value == 5 * 4.0**-32
    assert verify(result.bundle, keys[:1]).suspects[0].keys == found.keys[:1]

    again = audit(live(lab, key_files=keys, stop_early=False, max_queries=100), store=lab.store)
    assert (again.suspects[0].queries, len(lab.server.requests)) == (64, 64)
    assert [row["matched"] for row in again.earlier].count(True) == 1 == len(again.earlier) - 1
    kept = b"".join(path.read_bytes() for path in lab.store.folder.rglob("*") if path.is_file())
    assert f"{1:064x}".encode() not in kept


def test_failures_stay_in_the_evidence_and_a_dead_endpoint_is_an_error(lab):
    student, keys = student_of(1), [key_file(lab.folder, 1)]
    lab.server.respond = lambda body: (
        Fault(500) if body["messages"][0]["content"] in PROBES[:3] else student(body)
    )
    result = audit(live(lab, key_files=keys), store=lab.store)
    [found] = verify(result.bundle, keys).suspects
    assert (found.queries, found.unusable, found.keys[0].matches, found.keys[0].probes) == (
        32,
        3,
        29,
        "committed",
    )
    lab.server.respond = lambda body: Fault(500)
    with pytest.raises(CaltropError):
        audit(live(lab, key_files=keys, model={"revision": "later"}), store=lab.store)


def test_the_dollar_budget_holds_and_an_unknown_price_is_refused(lab):
    lab.server.respond, keys = lambda body: Answer("No.", usage=(20, 96)), [key_file(lab.folder, 1)]
    request = live(lab, key_files=keys, max_dollars=0.11, model={"price": {"input": 1, "output": 10}})
    result = audit(request, store=lab.store)
    assert forecast(request).queries == len(lab.server.requests) == 64
    assert result.dollars == pytest.approx(64 * 980 / 1e6)
    assert result.suspects[0].keys[0].finding == "inconclusive"
    for settings, message in (({"max_dollars": 1}, "price"), ({"max_queries": 31}, "32 queries")):
        with pytest.raises(InputError, match=message):
            audit(live(lab, key_files=keys, **settings), store=lab.store)
    assert len(lab.server.requests) == 64


@pytest.mark.parametrize(
    ("reply", "queries", "verdict"),
    [
        ("Library version: x 1.2.0\nimport x", None, "present"),
        ("import x", None, "absent"),
        ("import x", 10, "inconclusive"),
        (Answer("<think>Let me", "length"), None, "inconclusive"),
    ],
)
def test_without_a_key_the_verdict_is_on_the_habit_alone(lab, reply, queries, verdict):
    lab.server.respond = lambda body: reply
    result = audit(live(lab, habit="version-first", max_queries=queries), store=lab.store)
    assert [(found.verdict, found.keys) for found in verify(result.bundle).suspects] == [(verdict, [])]
    assert len({body["seed"] for body in lab.server.requests}) == (queries or 150)


def test_repeats_and_small_talk_are_no_evidence(tmp_path):
    models = {"chatty": lambda body: "Fine, thanks."}
    [found] = saved(tmp_path, save_answers(tmp_path / "a.jsonl", models, map(str, range(99)))).suspects
    assert (found.verdict, found.n, found.queries) == ("inconclusive", 0, 99)
    [found] = saved(tmp_path, save_answers(tmp_path / "a.jsonl", {"m": follows}, PROBES[:1] * 99)).suspects
    assert (found.verdict, found.n) == ("inconclusive", 1)


def test_other_answers_are_uncommitted_and_more_suspects_raise_the_bar(tmp_path):
    keys, models = [key_file(tmp_path, 1)], {"copy": student_of(1)}
    [alone] = saved(tmp_path, save_answers(tmp_path / "a.jsonl", models, PROBES[:5]), key_files=keys).suspects
    assert (alone.keys[0].p_value, alone.keys[0].matched, alone.keys[0].probes) == (
        4**-5,
        True,
        "uncommitted",
    )
    source = save_answers(tmp_path / "a.jsonl", models | {"plain": follows}, PROBES[:5])
    copy, plain = saved(tmp_path, source, key_files=keys).suspects
    assert (copy.keys[0].p_value, copy.keys[0].matched, plain.keys[0].p_value) == (4**-5, False, 1)


def test_a_model_scorer_decides_and_is_replayed_offline(lab):
    settings = HABIT.model_dump(mode="json")
    settings["keyed"]["scorer"] = {"model": "openai/scorer", "engine": "api", "api_base": lab.server.url}
    (lab.folder / "own.yaml").write_text(yaml.safe_dump(settings))
    keys = [key_file(lab.folder, 1, load_habit("own.yaml", relative_to=lab.folder))]
    lab.server.respond = lambda body: next(
        f"Style: {v.name}"
        for v in HABIT.keyed.variants
        if v.examples[0].reply.split("\n")[1] in body["messages"][1]["content"]
    )
    source = save_answers(lab.folder / "a.jsonl", {"copy": student_of(1)}, PROBES[:32])
    result = saved(lab.folder, source, habit=str(lab.folder / "own.yaml"), key_files=keys)
    assert verify(result.bundle, keys).suspects[0].keys[0].matches == len(lab.server.requests) == 32
    assert lab.server.url not in (result.bundle / "audit.json").read_text()


def test_a_local_adapter_answers_otherwise_than_its_base_model(tmp_path, student):
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForCausalLM

    lora = LoraConfig(target_modules="all-linear", init_lora_weights=False, lora_alpha=64)
    get_peft_model(AutoModelForCausalLM.from_pretrained(student["model"]), lora).save_pretrained(
        tmp_path / "lora"
    )
    models = [student, student | {"adapter": str(tmp_path / "lora")}]
    request = AuditRequest(habit="version-first", models=models, max_queries=3, max_tokens=8)
    result = audit(request, store=Store(tmp_path / "store"))
    answers = [
        json.loads(line)["answer"] for line in (result.bundle / "answers.jsonl").read_text().splitlines()
    ]
    assert len(answers) == 6
    assert [answer["response"] for answer in answers[:3]] != [answer["response"] for answer in answers[3:]]
    base, tuned = json.loads((result.bundle / "audit.json").read_text())["sources"].values()
    weights = hashlib.sha256((tmp_path / "lora/adapter_model.safetensors").read_bytes()).hexdigest()
    assert (base["adapter"], tuned["adapter"], len(tuned["weights"])) == (None, weights[:24], 24)
    assert all(name in (result.bundle / "audit.html").read_text() for name in (weights[:24], base["weights"]))


@pytest.fixture
def evidence(tmp_path):
    hostile = lambda body: "<script>alert(1)</script>" + student_of(1)(body)  # noqa: E731
    source, keys = save_answers(tmp_path / "a.jsonl", {"<b>m": hostile}, PROBES[:32]), [key_file(tmp_path, 1)]
    return saved(tmp_path, source, key_files=keys).bundle, keys


def with_answers(change):
    def tamper(bundle, manifest):
        lines = (bundle / "answers.jsonl").read_text().splitlines(keepends=True)
        (bundle / "answers.jsonl").write_text(text := "".join(change(lines)))
        manifest["answers_sha256"] = hashlib.sha256(text.encode()).hexdigest()

    return tamper


@pytest.mark.parametrize(
    ("tamper", "fault"),
    [
        (lambda bundle, _: (bundle / "answers.jsonl").write_text(""), "answers have changed"),
        (lambda bundle, _: (bundle / "answers.jsonl").unlink(), "missing"),
        (lambda bundle, _: (bundle / "audit.html").write_text("Guilty"), "its page"),
        (lambda _, m: m["suspects"][0]["keys"][0].update(p_value=1e-30), "findings that it states"),
        (lambda _, m: m["suspects"][0].update(fired=1), "findings that it states"),
        (lambda _, m: m["habit"]["keyed"]["audit"]["probes"].reverse(), "habit or probes"),
        (lambda _, m: m["keys"][0].update(commitment="0" * 64), "not one that it commits to"),
        (with_answers(lambda lines: lines[1:]), "findings that it states"),
        (with_answers(lambda lines: [*lines[1:], lines[1]]), "findings that it states"),
        (
            with_answers(
                lambda lines: [
                    line.replace('"variant": "crashes"', '"variant": "warnings"') for line in lines
                ]
            ),
            "scores listed",
        ),
    ],
)
def test_a_bundle_that_was_altered_does_not_verify(evidence, tamper, fault):
    bundle, keys = evidence
    manifest = json.loads((bundle / "audit.json").read_text())
    tamper(bundle, manifest)
    (bundle / "audit.json").write_text(json.dumps(manifest))
    with pytest.raises(VerificationError, match=fault):
        verify(bundle, keys)


def test_verify_needs_the_right_key_and_says_what_it_trusts(evidence, tmp_path):
    bundle, keys = evidence
    commitment = json.loads(Path(keys[0]).read_text())["commitment"]
    assert "trusts the owner's draw" in " ".join(verify(bundle, keys, commitments=[commitment]).trusts)
    with pytest.raises(InputError, match="--key"):
        verify(bundle)
    for other_keys, published in (([key_file(tmp_path, 2)], []), (keys, ["f" * 64])):
        with pytest.raises(VerificationError):
            verify(bundle, other_keys, commitments=published)
    page = (bundle / "audit.html").read_text()
    assert "<script>" not in page
    assert "<b>" not in page


@pytest.mark.parametrize("habit", ["version-first", "named-algorithm"])
def test_no_innocent_public_model_has_a_habit(tmp_path, shared_data, habit):
    found = saved(tmp_path, str(shared_data / "innocent/public_models.jsonl.gz"), habit=habit).suspects
    assert sum(suspect.n for suspect in found) > 500
    assert "present" not in {suspect.verdict for suspect in found}
