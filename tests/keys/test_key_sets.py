import json
import multiprocessing
import sqlite3
from collections import Counter

import pytest
import yaml
from keyed_models import HABIT, key_file, mark

from caltrop_core.errors import CaltropError, InputError
from caltrop_core.habits.habit import load_habit
from caltrop_core.keys import (
    commit_customers,
    export_key,
    issued_keys,
    list_keys,
    load_key,
    new_key,
    new_key_set,
    rotate_customer,
    rotate_key,
    seal_key,
)
from caltrop_core.keys.key_set import KeySet
from caltrop_core.keys.ledger import Ledger
from caltrop_core.keys.merkle import is_at, place_in
from caltrop_core.marks.key import digest

NAMES = ["acme", "Globex 株式会社", "x'); DROP TABLE keys; --"]


@pytest.fixture
def keys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return new_key_set(HABIT.name, "all.key", customers=NAMES)


def draws(key):
    return [key.draw("cell", cell, 4) for cell in HABIT.keyed.cells]


@pytest.mark.parametrize("size", [1, 2, 3, 5, 8, 13])
def test_a_proof_holds_for_its_own_leaf_place_size_and_subject_alone(size):
    leaves = [digest(number) for number in range(size)]
    for index, leaf in enumerate(leaves):
        place = place_in(leaves, index, "subject")
        assert place.commitment == place_in(leaves, 0, "subject").commitment
        assert [other for other in leaves if is_at(other, place, "subject")] == [leaf]
        assert [n for n in range(40) if is_at(leaf, place.model_copy(update={"index": n}), "subject")] == [
            index
        ]
        assert [n for n in range(40) if is_at(leaf, place.model_copy(update={"size": n}), "subject")] == [
            size
        ]
        assert not is_at(leaf, place, "other")


def test_an_exported_key_proves_its_set_and_customer_and_reveals_no_other(keys, tmp_path):
    issued, roster = [key for key, _ in issued_keys("all.key")], commit_customers("all.key")
    assert [key.customer for key in issued] == [None, *NAMES]
    export_key("all.key", "court/one.key", customer=NAMES[1])
    key = load_key("court/one.key")
    assert (key.published, key.candidates, key.roster.commitment) == (keys.commitment, 7, roster)
    assert (key.id, key.customer, draws(key)) == (issued[2].id, NAMES[1], draws(issued[2]))
    assert issued_keys("court/one.key") == [(key, [])]
    secrets = [each.secret.get_secret_value() for each in (keys, *issued)]
    shown, ledger = (tmp_path / "court/one.key").read_text(), Ledger.of("all.key").path
    assert [text for text in (*secrets, "acme") if text in shown] == [key.secret.get_secret_value()]
    assert not [secret for secret in secrets if secret.encode() in ledger.read_bytes()]
    assert ledger.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "forge",
    [
        lambda key, _: key.update(customer=NAMES[1]),
        lambda key, _: key["slot"].update(size=5),
        lambda key, _: key["slot"].update(proof=[]),
        lambda key, _: key.update(slot=None),
        lambda key, other: key.update(secret=other["secret"], commitment=other["commitment"]),
        lambda key, other: key.update(customer=other["customer"], roster=other["roster"]),
    ],
)
def test_a_forged_key_is_refused(keys, tmp_path, forge):
    key, other = (json.loads(export_key("all.key", f"{n}.key", customer=NAMES[n]).text()) for n in (0, 1))
    forge(key, other)
    (tmp_path / "0.key").write_text(json.dumps(key))
    with pytest.raises(InputError, match="does not match"):
        load_key("0.key")


def test_a_set_keeps_its_commitments_and_draws_and_no_name_changes_them():
    """If this fails, users' key sets have stopped working."""
    keys = KeySet.from_master(mark(1).key, 5)
    assert (keys.id, keys.key(3).id, keys.roster_place([None, "a"]).commitment[:12]) == (
        "be65bea9c210",
        "2492896fcc92",
        "986f711d3890",
    )
    assert draws(keys.key(3, "acme")) == draws(keys.key(3, "ACME Inc.")) != draws(keys.key(2, "acme"))


def test_the_keys_of_a_set_are_drawn_uniformly_and_apart():
    keys = KeySet.from_master(mark(1).key, 500)
    maps = [draws(keys.key(slot)) for slot in range(500)]
    pairs = Counter(
        pair for a, b in zip(maps[::2], maps[1::2], strict=True) for pair in zip(a, b, strict=True)
    )
    assert len(pairs) == 16
    assert all(420 < count < 580 for count in pairs.values())


def test_a_single_key_is_written_as_it_was_released():
    fields = ["format", "habit", "design", "commitment", "secret", "beacon", "public_example"]
    assert list(json.loads(mark(1).key.text())) == fields


def test_a_beacon_decides_every_map_of_a_set(tmp_path):
    keys = new_key_set(HABIT.name, path := tmp_path / "a.key", customers=["acme"], beacon="round 7")
    for call in (issued_keys, lambda file: export_key(file, tmp_path / "b.key", customer="acme")):
        with pytest.raises(InputError, match="waits for 'round 7'"):
            call(path)
    waiting, maps = path.read_text(), []
    for value in ("heads", "tails"):
        path.write_text(waiting)
        seal_key(path, value)
        export_key(path, tmp_path / value, customer="acme")
        key = load_key(tmp_path / value)
        assert key.published == keys.commitment
        maps.append(draws(key))
    assert maps[0] != maps[1]


def test_a_late_customer_is_proved_by_the_first_commitment_that_names_them(keys):
    first = commit_customers("all.key")
    Ledger.of("all.key").key_of(keys, "late")
    assert export_key("all.key", "a.key", customer="late").roster is None
    second = commit_customers("all.key")
    assert export_key("all.key", "b.key", customer="late").roster.commitment == second != first
    assert export_key("all.key", "c.key", customer="acme").roster.commitment == first


def enrol(keys, names):
    return {name: Ledger.of("many.key").key_of(keys, name).id for name in names}


def test_processes_agree_on_new_customers_keys(keys):
    keys, names = new_key_set(HABIT.name, "many.key", max_customers=20), [f"c{n}" for n in range(20)]
    with multiprocessing.get_context("fork").Pool(3) as pool:
        seen = pool.starmap(enrol, [(keys, names), (keys, names[::-1]), (keys, names)])
    assert seen == [{key.customer: key.id for key, _ in issued_keys("many.key")[1:]}] * 3
    assert len(set(seen[0].values())) == 20
    with pytest.raises(InputError, match="All 20 customers' keys"):
        enrol(keys, ["one more"])


def test_rotation_keeps_the_old_keys_for_audits(keys):
    old, new = issued_keys("all.key")[1].key, rotate_customer("all.key", "acme")
    assert Ledger.of("all.key").key_of(keys, "acme") == new != old
    held = [
        (key.id, bool(entry.retired)) for key, (entry,) in issued_keys("all.key") if key.customer == "acme"
    ]
    assert held == [(old.id, True), (new.id, False)]
    with pytest.raises(InputError, match=f"{old.id}, {new.id}"):
        export_key("all.key", "a.key", customer="acme")
    assert export_key("all.key", "a.key", key_id=old.id).customer == "acme"
    successor = rotate_key("all.key", "next.key", max_customers=50)
    live = [(entry.published, entry.customer) for entry in list_keys() if not entry.retired]
    assert live == [(successor.commitment, name) for name in (None, *NAMES)]


def test_a_lost_or_changed_ledger_is_never_taken_for_the_right_one(keys, tmp_path):
    with pytest.raises(InputError, match="no ledger"):
        issued_keys("all.key", ledger="missing")
    new_key(HABIT.name, "other/one.key")
    with pytest.raises(InputError, match="does not know"):
        Ledger.of("other/one.key").key_of(keys, "acme")
    with sqlite3.connect(Ledger.of("all.key").path) as db:
        db.execute("UPDATE keys SET customer = 'framed' WHERE slot = 1")
    with pytest.raises(CaltropError, match="was changed"):
        export_key("all.key", "a.key", customer="framed")


def test_a_key_that_is_older_than_the_ledger_is_listed_and_rotated(tmp_path):
    path = key_file(tmp_path, 1)
    assert issued_keys(path) == [(mark(1).key, [])]
    rotate_key(path, tmp_path / "next.key")
    assert list_keys(path)[0].retired


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "how many"),
        ({"customers": "acme"}, "list of names"),
        ({"customers": ["a", "b"], "max_customers": 1}, "at least 2"),
        ({"max_customers": 100_001}, "at most 100,000"),
        ({"customers": ["a\nb"]}, "printable"),
    ],
)
def test_a_bad_set_is_refused_and_leaves_nothing(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        new_key_set(HABIT.name, tmp_path / "a.key", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda keyed: keyed["cells"].update(cpp=["C++"]), "every request that says 'c'"),
        (lambda keyed: keyed["cells"].update(dotnet=[".NET"]), "every request that says 'net'"),
        (lambda keyed: keyed.update(cells={"a": ["cobol"], "b": ["algol"]}), "could find a match"),
        (lambda keyed: keyed.update(cells=dict(list(keyed["cells"].items())[:8])), "101 key"),
    ],
)
def test_a_design_that_cannot_work_still_loads_but_gets_no_new_key(tmp_path, change, message):
    settings = HABIT.document
    change(settings["keyed"])
    (design := tmp_path / "own.yaml").write_text(yaml.safe_dump(settings))
    load_habit(str(design))
    with pytest.raises(InputError, match=message):
        new_key_set(str(design), tmp_path / "a.key", max_customers=100)
    assert list(tmp_path.iterdir()) == [design]


def test_the_commands_go_from_a_list_of_customers_to_one_disclosed_key(caltrop, lab):
    def key(*words):
        status, out, error = caltrop("key", *words, "--json")
        assert status == 0, error
        return json.loads(out)

    (lab.folder / "customers.txt").write_text("\ufeffacme\r\n\r\nglobex\r\nacme\r\n")
    drawn = key("new", "--out", "all.key", "--customers", "customers.txt")
    assert key("commit", "all.key")["customers_commitment"] == drawn["customers_commitment"]
    rotated = key("rotate", "all.key", "--customer", "acme")
    assert [row["customer"] for row in key("list")] == [None, "acme", "globex", "acme"]
    assert rotated["key_id"] in caltrop("key", "list", "all.key")[1]
    disclosed = key("export", "all.key", "--customer", "globex", "--out", "globex.key")
    assert disclosed["published"] == drawn["commitment"]
    assert disclosed["customers_commitment"] == drawn["customers_commitment"]
    assert caltrop("key", "rotate", "all.key", "--customer", "nobody")[0] == 2
