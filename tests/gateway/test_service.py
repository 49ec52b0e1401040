"""Customers, rotation and counts, in a gateway that keeps running."""

import multiprocessing
import sqlite3
from contextlib import closing

import httpx
import pytest
import yaml
from keyed_models import HABIT, key_file, mark, planted
from prometheus_client import REGISTRY, generate_latest
from prometheus_client.parser import text_string_to_metric_families
from traffic import free_port, wait_until

from caltrop_core.conversation import Conversation
from caltrop_core.errors import InputError
from caltrop_core.gateway import Planter, keyring
from caltrop_core.keys import issued_keys, list_keys, new_key_set, rotate_customer, rotate_key
from caltrop_core.keys.ledger import FILE_NAME
from caltrop_core.marks.mark import Marker

CHATS = [Conversation.of(f"Sort with {cell}").messages for cell in HABIT.keyed.cells]


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    new_key_set(HABIT.name, "all.key", customers=["acme"], max_customers=3)
    started = []

    def start(**settings):
        configure(**settings)
        started.append(Planter.from_file("gateway.yaml"))
        return started[-1]

    yield start
    for planter in started:
        planter.close()


def configure(**settings):
    with open("gateway.yaml", "w") as file:  # noqa: PTH123
        yaml.safe_dump({"key": "all.key", "habit": HABIT.name} | settings, file)


def slot_of(planter, customer, file="all.key"):
    """Told from what is planted alone."""
    sent = [planter.plant({"messages": chat}, customer=customer)["messages"] for chat in CHATS]
    markers = (Marker(HABIT, key) for key, _ in issued_keys(file))
    return next((m.key.slot.index for m in markers if sent == [planted(m, chat) for chat in CHATS]), None)


def series(text):
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {tuple(value for _, value in sorted(sample.labels.items())): sample.value for sample in samples}


def test_customers_take_slots_and_whoever_has_none_gets_the_shared_key(start):
    planter = start(exempt=["partner"])
    names = ["partner", "new", "acme", None, "bad\nname", 7, "last", "too many"]
    assert [slot_of(planter, name) for name in names] == [None, 2, 1, 0, 0, 0, 3, 0]
    assert planter.counts == {"skipped_exempt": 32, "marked": 7 * 32}
    planter.refresh()
    assert [(e.customer, e.since <= e.last_used) for e in list_keys()] == [
        (name, True) for name in (None, "acme", "new", "last")
    ]


def test_only_listed_models_are_marked_and_only_known_customers_need_get_a_key(start):
    planter = start(models=["big-*"], enrol=False)
    for model in ("big-1", "BIG-2", "small", None, 7):
        planter.plant({"model": model, "messages": CHATS[0]})
    assert planter.counts == {"marked": 4, "skipped_model": 1}
    assert [slot_of(planter, name) for name in ("acme", "new")] == [1, 0]


def test_keys_and_settings_rotate_without_a_restart_and_bad_ones_change_nothing(start, tmp_path, caplog):
    planter = start()
    rotate_customer("all.key", "acme")
    wait_until(lambda: slot_of(planter, "acme") == 2)
    configure(key="next.key")
    planter.refresh()
    assert slot_of(planter, "acme") == 2
    assert planter.faults["settings"]
    assert "Cannot read the key" in caplog.text
    rotate_key("all.key", "next.key")
    planter.refresh()
    assert slot_of(planter, "acme", "next.key") == 1
    (tmp_path / key_file(tmp_path, 1)).replace("next.key")
    planter.refresh()
    assert planter.plant({"messages": CHATS[0]})["messages"] == planted(mark(1), CHATS[0])


def test_a_locked_ledger_fails_no_request_and_loses_no_time_in_service(start, monkeypatch):
    monkeypatch.setattr(keyring, "_WAIT_SECONDS", 0.01)
    planter = start()
    with closing(sqlite3.connect(FILE_NAME)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert [slot_of(planter, name) for name in ("new", "acme")] == [0, 1]
        planter.refresh()
    assert planter.faults["ledger"] >= 2
    planter.refresh()
    assert all(entry.last_used for entry in list_keys())
    assert slot_of(planter, "new") == 2


def test_a_key_set_without_its_ledger_stops_the_gateway_at_its_start(start):
    with pytest.raises(InputError, match="no ledger"):
        start(ledger="elsewhere.sqlite")
    with pytest.raises(InputError, match="Name it as `key`"):
        start(key=None, customers={"acme": "all.key"})


def work(planter, customer, slots):
    slots.put(slot_of(planter, customer))
    planter.close()


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_workers_agree_on_a_key_and_their_counts_add_up_on_a_port_of_their_own(start):
    port, name = free_port(), 'a"b\\c} 1'
    planter, forks = start(metrics_port=port), multiprocessing.get_context("fork")
    assert slot_of(planter, "acme") == 1
    slots = forks.SimpleQueue()
    workers = [forks.Process(target=work, args=(planter, name, slots)) for _ in range(2)]
    for step in (forks.Process.start, forks.Process.join):
        list(map(step, workers))
    assert [slots.get() for _ in workers] == [2, 2]
    other = start(metrics_port=port)
    for ending in (planter, other):
        ending.refresh()
        served = httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text
        assert series(served) == {("acme", "marked"): 32, (name, "marked"): 64}
        ending.close()
    assert b"caltrop" not in generate_latest(REGISTRY)


def test_the_number_of_customers_in_the_counts_is_bounded_over_all_workers(start):
    settings = {"metrics_port": free_port(), "metrics_customers": 2, "enrol": False}
    for planter, names in ((start(**settings), "abc"), (start(**settings), "bde")):
        for name in names:
            planter.plant({}, customer=name)
        counted = series(planter.metrics())
    assert [counted[name, "skipped_error"] for name in ("a", "b", "")] == [1, 2, 3]
