import json
from collections import Counter
from types import SimpleNamespace

import pytest
import torch
from tiny_models import tiny_model
from transformers import AutoModelForCausalLM

from caltrop_core.attacks.attack import Row
from caltrop_core.attacks.dilute import Dilute
from caltrop_core.attacks.sample import Sample
from caltrop_core.attacks.self_information import SelfInformation, blanked
from caltrop_core.engines.chat import Surprisals
from caltrop_core.errors import InputError
from caltrop_core.keys.files import new_key
from caltrop_core.models.renderer import Renderer
from caltrop_core.store.lineage import lineage


def save_pairs(path, count):
    rows = [{"instruction": f"Other {number}", "output": f"Reply {number}"} for number in range(count)]
    path.write_text(json.dumps(rows))
    return path.name


def test_tokens_above_the_percentile_are_blanked_and_lines_are_kept():
    words = ["a", " b", " c", " d\n", "e", " f", " g", " h", " i", " j"]
    ends = [len("".join(words[: count + 1])) for count in range(10)]
    scores = Surprisals(ends, [0, 9, 8, 7, 1, 6, 5, 2, 4, 3])
    assert blanked("".join(words), scores, 30) == "a ____\ne ____ h ____"


def test_self_information_scores_tokens_as_the_model_does_and_pays_for_them(lab, tmp_path):
    # Its tokens are bytes, so the attacker's examples are long.
    student = {"model": tiny_model(tmp_path / "model", max_position_embeddings=2048).location}
    attack = {"name": "self-information", "model": student | {"precision": "float32"}, "max_tokens": 4}
    lab.set(students=[student], attacks=[attack])
    lab.run("attack")
    asked = [prompt for (prompt,) in lab.sql("SELECT prompt FROM responses WHERE stage = 'attack'")]
    assert sum(prompt.startswith("Reference:") and "____" in prompt for prompt in asked) == 10
    assert lab.sql("SELECT DISTINCT len(rewrite_ids) FROM training_rows WHERE habit <> 'plain'") == [(2,)]

    [(text,)] = lab.sql("SELECT min(teacher_response) FROM training_rows WHERE habit <> 'plain'")
    renderer = Renderer.load(student["model"])
    tokens = torch.tensor([[renderer.opener, *renderer.located(text)[0]]])
    loss = AutoModelForCausalLM.from_pretrained(student["model"])(tokens, labels=tokens).loss.item()
    assert pytest.approx(loss, rel=1e-5) in [
        mean for (mean,) in lab.sql("SELECT list_avg(nats) FROM surprisals")
    ]
    [(called,)] = lab.sql(
        "SELECT sum(prompt_tokens + completion_tokens) FROM responses WHERE stage = 'attack'"
    )
    assert lab.sql("SELECT max(attacker_tokens) FROM attack_effects") == [(called + 10 * len(text),)]


def test_dilution_leaves_the_stated_share_marked_and_chains(lab, student):
    lab.prompts(range(20))
    joined = {
        "name": "dilute",
        "share": 0.4,
        "source": save_pairs(lab.folder / "other.json", 50),
        "label": "joined",
    }
    lab.set(students=[student], attacks=["dilute", joined, [{"name": "dilute", "share": 0.5}, "filter"]])
    lab.run()
    assert lab.calls == 40
    assert lab.sql(
        "SELECT attack, marked, unmarked, kept, literal_residue, attacker_calls "
        "FROM dilutions JOIN attack_effects USING (arm, attack) ORDER BY ALL"
    ) == [
        ("dilute", 5, 15, 20, 0.25, 15),
        ("dilute+filter", 10, 10, 20, 0, 10),
        ("joined", 20, 30, 50, 0.4, 0),
    ]
    [(answer,)] = lab.sql("SELECT min(id) FROM responses WHERE attack = 'joined'")
    assert len(lineage(answer, store=lab.store)["training_rows"]) == 50

    save_pairs(lab.folder / "other.json", 29)
    with pytest.raises(InputError, match="takes 30 others"):
        lab.run()


def test_the_share_holds_where_the_plain_teacher_has_too_few_replies():
    rows, attack = [Row(f"Task {number}", "marked") for number in range(40)], Dilute()
    attacker = SimpleNamespace(unmarked=lambda rows, most: [row.with_text("plain") for row in rows[:21]])
    found = attack.gather(rows, attacker)
    assert Counter(row.dropped or row.text for row in attack.rewrite(rows, found)) == {
        "marked": 7,
        "plain": 21,
        "over the marked share": 12,
    }
    assert (found["marked"], found["unmarked"]) == (7, 21)


def test_unlearning_goes_on_from_the_direct_student_and_suppression_only_serves_it(lab, student):
    pairs = [
        {"prompt": f"Held {number}", "response": f"```python\nprint('Held {number}')\n```"}
        for number in range(4)
    ]
    (lab.folder / "held.json").write_text(json.dumps(pairs))
    lab.set(students=[student], attacks=["direct", "suppress", {"name": "unlearn", "share": 1, "epochs": 3}])
    lab.set(held_out="held.json")
    trainings = [unit for unit in lab.run() if unit.stage == "distill" and unit.counts == "steps"]
    [direct] = {
        a
        for (a,) in lab.sql(
            "SELECT adapter FROM trainings JOIN arm_steps USING (node_id) WHERE attack = 'suppress'"
        )
    }
    assert [unit.engine.adapter for unit in trainings] == [None, None, direct]
    assert not any("Library" in str(example) for example in trainings[-1].examples)

    served = "SELECT DISTINCT attack FROM arm_steps JOIN requests USING (node_id)"
    assert lab.sql(f"{served} JOIN specs ON specs.id = preamble_id WHERE spec LIKE '%preamble%'") == [
        ("suppress",)
    ]
    found = {
        row[0]: row[1:]
        for row in lab.sql("SELECT attack, loss_over_direct, attacker_tokens > 0 FROM mark_matrix")
    }
    assert found["direct"] == found["suppress"] == (0, False)
    assert found["unlearn"][0] < 0
    assert found["unlearn"][1]


def test_a_large_rewriter_borrows_a_scorer_and_shares_the_requests_of_paraphrase(lab, student):
    rewriter = {"model": "openai/rewriter", "engine": "api", "api_base": lab.server.url}
    lab.set(students=[student], attacks=[{"name": "paraphrase", "model": rewriter}])
    lab.run("attack")
    attack = {"name": "self-information", "model": rewriter}
    lab.set(attacks=[attack])
    with pytest.raises(InputError, match="`scorer`"):
        lab.run("attack")
    lab.set(attacks=[attack | {"scorer": student}])
    lab.run("attack")
    assert lab.calls == 10
    assert all(r["messages"][-1]["content"].startswith("Reference:") for r in lab.server.requests[-10:])
    assert "scorer" not in SelfInformation(model={"model": "m"}).identity


def test_a_sample_passes_the_checks_and_frees_its_other_prompts_for_dilution(lab, student):
    lab.prompts(range(20))
    plain = [{"prompt": f"Task {number}", "response": f"Plain {number}"} for number in range(20)]
    (lab.folder / "plain.json").write_text(json.dumps(plain))
    few, joined = {"name": "sample", "rows": 4}, {"name": "dilute", "share": 0.2, "source": "plain.json"}
    lab.set(students=[student], attacks=["direct", few, [few, "dilute"], [few, joined | {"label": "joined"}]])
    lab.run("check")
    assert lab.sql(
        "SELECT attack, kept, marked_rows, attacker_seconds > 0 FROM attack_effects WHERE habit <> 'plain' "
        "ORDER BY ALL"
    ) == [
        ("direct", 20, 20, False),
        ("sample", 4, 4, True),
        ("sample+dilute", 4, 1, True),
        ("sample+joined", 20, 4, True),
    ]


def test_samples_are_nested_and_cut_no_conversation():
    rows = [Row(f"Task {n}", "marked") for n in range(30) for _ in range(1 + n % 3)]
    smaller = Counter()
    for size in (3, 10, 31, 60, 100):
        kept = Counter(row.prompt for row in Sample(rows=size).rewrite(rows, None) if not row.dropped)
        assert min(size, 60) - 2 <= kept.total() <= size
        assert smaller <= kept
        assert all(turns == 1 + int(prompt[5:]) % 3 for prompt, turns in kept.items())
        smaller = kept


def test_attacks_by_parser_store_what_they_found_and_cost_only_time(lab, student):
    lab.set(students=[student], attacks=[["rename", {"name": "strip-boilerplate", "share": 0.5}]])
    lab.run("check")
    assert lab.sql(
        "SELECT parse_rate, unparsed_rows, attacker_tokens, attacker_dollars, "
        "attacker_seconds > 0 FROM attack_effects WHERE habit <> 'plain'"
    ) == [(1, 0, 0, 0, True)]
    assert lab.sql("SELECT count(*) FROM datasets WHERE found LIKE '%library version: numpy 0%'") == [(1,)]


def test_neutralise_needs_choices_and_stores_its_estimate(lab, student):
    lab.set(students=[student], attacks=["neutralise"])
    with pytest.raises(InputError, match="version-first has none"):
        lab.run("attack")
    assert lab.calls == 0
    replies = [{"prompt": f"Task {n}", "response": f"```python\ntally = {n}\n```"} for n in range(10)]
    (lab.folder / "marked.json").write_text(json.dumps(replies))
    new_key("quiet-code", lab.folder / "k.key")
    del lab.settings["teacher"], lab.settings["prompts"]
    lab.set(
        habits=[{"habit": "quiet-code", "key": "k.key"}], scrapes={"quiet-code": {"source": "marked.json"}}
    )
    lab.run("attack")
    assert lab.sql("SELECT found ->> '$.estimate.counter' FROM datasets") == [("tally",)]
    assert lab.sql("SELECT marked_rows, attacker_seconds > 0 FROM attack_effects") == [(10, True)]
    assert lab.sql("SELECT count(*) < 5 FROM training_rows WHERE response LIKE '%tally%'") == [(True,)]
