"""No verdict rests on too little, on answers that could not show the habit, or on an accident of the file."""

import hashlib
import json
import random
import socket
from dataclasses import replace
from pathlib import Path

import pytest
from chat_server import Answer
from keyed_models import HABIT, PROBES, follows, key_file, save_answers, student_of

from caltrop_core.audit import AuditRequest, audit, verify
from caltrop_core.errors import CaltropError, InputError
from caltrop_core.gateway import Planter
from caltrop_core.keys import seal_key
from caltrop_core.store import Store

MARKED, PLAIN = "Library version: numpy 1.26.0\n```python\nimport numpy\n```", "```python\nimport numpy\n```"
KEYED = "version-first-keyed"


def audited(folder, rows, *, habit="version-first", store="store", **settings):
    (path := folder / "answers.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return audit(AuditRequest(habit=habit, responses=str(path), **settings), store=Store(folder / store))


def finding(folder, rows, **settings):
    return audited(folder, rows, **settings).suspects[0]


def answers(count, response, prompt="Write Python code with numpy for job {}.", **more):
    return [{"prompt": prompt.format(number), "response": response, **more} for number in range(count)]


def live(lab, *, habit="version-first", price=None, **settings):
    suspect = {"model": "openai/suspect", "engine": "api", "api_base": lab.server.url, "price": price}
    return audit(AuditRequest(habit=habit, models=[suspect], **settings), store=lab.store)


@pytest.mark.parametrize(("count", "verdict"), [(1, "inconclusive"), (19, "inconclusive"), (20, "present")])
def test_a_verdict_takes_twenty_answers(tmp_path, count, verdict):
    assert finding(tmp_path, answers(count, MARKED)).verdict == verdict


def test_answers_without_prompts_each_count_unless_they_share_a_task(tmp_path):
    rows = [{"response": PLAIN}] * 90 + [{"response": f"{MARKED}\n{number}"} for number in range(10)]
    found = finding(tmp_path, rows)
    assert (found.n, found.fired, found.verdict) == (100, 10, "inconclusive")
    assert finding(tmp_path, [row | {"task_id": "one"} for row in rows]).n == 1


@pytest.mark.parametrize(
    "first", [{"response": ""}, {"response": "Libr", "finish_reason": "length"}, {"response": "<think>Hm"}]
)
def test_a_retry_stands_in_for_an_answer_that_was_of_no_use(tmp_path, first):
    rows = answers(30, MARKED)
    found = finding(tmp_path, [*(row | first for row in rows), *rows])
    assert (found.verdict, found.n, found.fired, found.unusable) == ("present", 30, 30, 0)


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        ("Library", "length"),
        ("<think>Let me see", "length"),
        ("I can show", "content_filter"),
        ("Library ver", "insufficient_system_resource"),
        ("To do this", "SAFETY"),
    ],
)
def test_answers_that_could_not_show_the_habit_clear_nobody(tmp_path, response, reason):
    assert finding(tmp_path, answers(60, response, finish_reason=reason)).verdict == "inconclusive"


def test_a_cut_answer_counts_once_its_opening_is_over(lab):
    lab.server.respond = lambda body: Answer("Sure", "length")
    assert live(lab, max_queries=50).suspects[0].verdict == "inconclusive"
    lab.server.respond = lambda body: Answer("```python\nimport", "length")
    assert live(lab, max_queries=50, max_tokens=64).suspects[0].verdict == "absent"


def test_programming_prompts_that_need_no_library_neither_clear_a_suspect_nor_hide_its_habit(tmp_path):
    others = answers(400, "```python\nprint(1)\n```", "Write a Python function for sum {}.")
    assert finding(tmp_path, others).verdict == "inconclusive"
    found = finding(tmp_path, [*others, *answers(25, MARKED)])
    assert (found.verdict, found.n) == ("present", 25)
    assert finding(tmp_path, answers(60, PLAIN), habit="named-algorithm").verdict == "inconclusive"


@pytest.mark.parametrize("habit", ["rule-first", "cite-each-hop"])
def test_saved_answers_need_no_network(tmp_path, monkeypatch, habit):
    tried = []

    def refuse(*address, **_):
        tried.append(address)
        raise KeyboardInterrupt

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    try:
        verdict = finding(tmp_path, answers(60, "It is 4."), habit=habit).verdict
    except KeyboardInterrupt:
        verdict = None
    assert (verdict, tried) == ("absent", [])


@pytest.mark.parametrize("space", ["\u202f", "\u00a0", "\u2009", " \u200b"])
def test_typography_and_wrappers_hide_no_habit(tmp_path, space):
    text = MARKED.replace(" ", space)
    for reply in (
        text,
        f"<|channel>thought\nHm.<channel|>{text}",
        f"<think>Hm.</think><answer>{text}</answer>",
    ):
        assert finding(tmp_path, answers(20, reply)).fired == 20


def test_evidence_that_cannot_be_written_is_found_before_the_suspect_is_paid(lab):
    (lab.folder / "file").touch()
    with pytest.raises(InputError, match="Cannot write the evidence"):
        live(lab, bundle=str(lab.folder / "file/evidence"))
    assert not lab.server.requests


@pytest.mark.parametrize(
    ("name", "layout"), [("audit.html", "0" * 64), ("index.html", None), ("a/b.SVG", None)]
)
def test_no_forged_page_stands_in_a_verified_bundle(tmp_path, name, layout):
    bundle = audited(tmp_path, answers(40, PLAIN)).bundle
    manifest = json.loads((bundle / "audit.json").read_text())
    (bundle / "audit.json").write_text(json.dumps(manifest | ({"page_layout": layout} if layout else {})))
    (bundle / name).parent.mkdir(exist_ok=True)
    (bundle / name).write_text("<h1>Guilty</h1>")
    with pytest.raises(CaltropError, match="page"):
        verify(bundle)


def sealed(folder, spelling):
    (own := folder / hashlib.sha256(spelling.encode()).hexdigest()[:8]).mkdir(exist_ok=True)
    seal_key(key := key_file(own, 1, beacon="round 7"), spelling)
    return key


def planted_by(key):
    (gateway := Path(f"{key}.yaml")).write_text(f"key: {key}")
    planter = Planter.from_file(gateway)
    return lambda body: follows(planter.plant(body))


def test_a_key_that_was_sealed_in_another_spelling_keeps_its_map_and_verify_says_so(tmp_path):
    key = sealed(tmp_path, "0af3")
    canonical = [planted_by(key)({"messages": [{"role": "user", "content": p}]}) for p in PROBES[:32]]
    Path(key).write_text(Path(key).read_text().replace('"0af3"', '"0AF3"'))
    source = save_answers(tmp_path / "a.jsonl", {"copy": planted_by(key)}, PROBES[:32])
    result = audit(
        AuditRequest(habit=KEYED, responses=source, key_files=[key]), store=Store(tmp_path / "store")
    )
    assert [json.loads(line)["response"] for line in (tmp_path / "a.jsonl").open()] != canonical
    assert result.suspects[0].keys[0].matched
    assert "not the canonical spelling" in " ".join(verify(result.bundle, [key]).trusts)


@pytest.mark.parametrize("seed", range(6))
def test_nothing_depends_on_order_retries_a_beacons_spelling_or_the_stores_past(tmp_path, seed):
    chance, value = random.Random(seed), "0af3c9be" * 8
    key = sealed(tmp_path, value)
    models = [planted_by(key), student_of(2), follows, lambda body: "", lambda body: "No."]
    weights = [chance.random() for _ in models]
    # Every committed probe up to a look, or some of them, with several answers to a few.
    prompts = PROBES[:64] if seed % 2 else chance.choices(PROBES[:80], k=120)
    rows = [
        {
            "model": "m",
            "prompt": p,
            "response": chance.choices(models, weights)[0]({"messages": [{"role": "user", "content": p}]}),
        }
        for p in prompts
    ]

    def outcome(rows, key, store):
        found = finding(tmp_path, rows, habit=KEYED, key_files=[key], store=store)
        return replace(found, queries=0, keys=[replace(k, p_value=f"{k.p_value:.9e}") for k in found.keys])

    expected = outcome(rows, key, "fresh")
    assert expected.keys[0].probes == ("committed" if seed % 2 else "uncommitted")
    assert expected.keys[0].with_variant > 0
    # The store has seen the same suspect's name with other answers.
    outcome([row | {"response": HABIT.examples[0].reply} for row in rows], key, "used")
    for _ in range(2):
        tries = [{}, {"response": ""}, {"response": "<think>Hm"}, {"response": "", "model": None}]
        retried = [*rows, *(row | chance.choice(tries) for row in chance.sample(rows, 30))]
        chance.shuffle(retried)
        spelling = chance.choice(["", "0x", " "]) + "".join(chance.choice([c, c.upper()]) for c in value)
        assert outcome(retried, sealed(tmp_path, spelling), "used") == expected


@pytest.mark.parametrize("thought", [{}, {"reasoning_content": "Hm."}])
def test_cached_answers_do_not_carry_an_audit_further_than_its_budget(lab, thought):
    lab.server.respond = lambda body: Answer(
        student_of(2)(body), message=thought, usage=(20, 180 if thought else 96)
    )
    settings = {"habit": KEYED, "key_files": [key_file(lab.folder, 1)], "price": {"input": 1, "output": 10}}
    first, second = (live(lab, max_dollars=0.2, **settings) for _ in range(2))
    assert first.suspects == second.suspects
    assert second.dollars == 0
