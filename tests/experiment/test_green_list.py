import json
import random
import shutil
from pathlib import Path

import pytest
from keyed_models import key_file, mark, scored_pairs
from scipy.stats import binom
from tiny_models import tiny_model

from caltrop_cli.report import write_report
from caltrop_core.errors import InputError
from caltrop_core.gateway.planter import GatewaySettings, Planter
from caltrop_core.habits.habit import load_habit
from caltrop_core.store.exchange import export_study
from caltrop_core.study.study import LoadedStudy

GREEN = load_habit("green-list", relative_to=Path())


def test_a_list_is_the_same_for_any_vocabulary_and_differs_by_key_and_context():
    first, second = GREEN.processor(mark(1, GREEN).key), GREEN.processor(mark(2, GREEN).key)
    members = first.members(7, 50_000)
    assert members[:100] == first.members(7, 100)
    assert 12_100 < sum(members) < 12_900
    for other in (first.members(8, 50_000), second.members(7, 50_000)):
        assert 2900 < sum(map(min, members, other)) < 3350
    assert "seed" not in repr(first)


def test_a_pair_counts_once_and_not_after_a_token_of_the_prompt():
    assert scored_pairs([5], [1, 2, 1, 2, 5, 3]) == {(1, 2), (2, 1), (2, 5)}


def tails(store, counts):
    rows = [
        {"node_id": str(i), "queries": 1, "pairs": n, "green": k, "green_share": 0.25}
        for i, (k, n) in enumerate(counts)
    ]
    store.files.post({"green_counts": rows})
    store.commit_inbox()
    return [p for (p,) in store.table("SELECT p_value FROM green_curves ORDER BY node_id::INTEGER")[1]]


def test_the_p_value_is_the_binomial_tail(lab):
    counts = [(0, 0), (0, 9), (9, 9), (30, 100), (700, 2000), (25_500, 100_000), (9000, 9000)]
    expected = [max(1e-300, binom.sf(k - 1, n, 0.25)) for k, n in counts]
    assert tails(lab.store, counts) == pytest.approx(expected, rel=1e-7, abs=0)


def test_wrong_keys_accuse_a_repetitive_model_no_more_than_the_level(lab):
    chance = random.Random(0)
    phrases = [[chance.randrange(300) for _ in range(12)] for _ in range(30)]
    pairs = {
        pair for _ in range(500) for pair in scored_pairs([], chance.choice(phrases) + chance.choice(phrases))
    }
    found = tails(
        lab.store,
        [(GREEN.processor(mark(number, GREEN).key).count(pairs), len(pairs)) for number in range(1000)],
    )
    # Three standard errors above each level.
    assert sum(p <= 0.01 for p in found) <= 19
    assert 50 < sum(p <= 0.1 for p in found) <= 128


def test_the_test_finds_the_direct_student_and_not_the_plain_one_and_so_does_an_audit(lab, tmp_path, caltrop):
    # Random bytes would not be text. The last two stand for a space and a new line.
    model = tiny_model(tmp_path / "model", alphabet=[*map(chr, range(33, 127)), "Ġ", "Ċ"]).location
    habit = type(GREEN)(
        name=GREEN.name,
        green_list=GREEN.green_list.model_copy(
            update={"bias": 8.0, "audit": GREEN.audit.model_copy(update={"max_tokens": 24})}
        ),
    )
    (lab.folder / "green.yaml").write_text(habit.model_dump_json())
    lab.prompts(range(120))
    lab.settings["teacher"] = {"model": model, "precision": "float32", "max_tokens": 40, "probe": False}
    lab.set(
        habits=[{"habit": "green.yaml", "key": key_file(lab.folder, 1, habit)}],
        students=[{"model": model, "precision": "float32"}],
        training={"truncated": "keep", "epochs": 10, "batch_size": 24, "rank": 32},
        audit_queries=64,
    )
    lab.run()
    found = dict(lab.sql("SELECT habit, p_value FROM key_tests"))
    assert found["green-list"] < 1e-4
    assert min(found["plain"], found["none"]) > 0.001
    assert lab.sql("SELECT habit, queries, mark_left > 0.5 FROM mark_matrix") == [("green-list", 64, True)]
    assert "Marks against attacks" in write_report(lab.store).read_text()
    # The counts of the scrape, the training rows and two looks leave the store. Other arms' stay behind.
    assert export_study("lab", tmp_path / "out", store=lab.store)["green_counts"] == 4
    assert f"{1:064x}".encode() not in lab.store.path.read_bytes()

    own = "role = 'student' AND habit = 'green-list'"
    rows = lab.store.query(f"SELECT prompt, response FROM responses WHERE probe = 'audit' AND {own}")
    (lab.folder / "answers.json").write_text(json.dumps(rows))
    audit = ["audit", "--habit", "green.yaml", "--key", "1.key", "--responses", "answers.json", "--json"]
    assert "--tokenizer" in caltrop(*audit)[2]
    [tested] = json.loads(caltrop(*audit, "--tokenizer", model, "--bundle", "evidence")[1])["suspects"][0][
        "keys"
    ]
    assert [(pytest.approx(tested["p_value"], rel=1e-9),)] == lab.sql(
        f"SELECT audit_p_value FROM key_tests WHERE {own}"
    )
    shutil.rmtree(model)
    status, out, _ = caltrop("verify", "evidence", "--key", "1.key")
    assert (status, ": yes, p = " in out, "are green" in out) == (0, True, True)
    (lab.folder / "evidence/tokenizer.json").write_text("{}")
    assert "tokenizer has changed" in caltrop("verify", "evidence", "--key", "1.key")[2]


def test_it_needs_a_local_teacher(lab):
    key = key_file(lab.folder, 1, GREEN)
    lab.set(habits=[{"habit": "green-list", "key": key}])
    with pytest.raises(InputError, match="`local` engine"):
        LoadedStudy(lab.path)
    with pytest.raises(InputError, match="Use it in a study"):
        Planter(GatewaySettings(habit="green-list", key=key))
