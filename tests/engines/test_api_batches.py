"""The providers' batch APIs: half the price, and never paid twice."""

import json
import time
from collections import Counter

import pytest
from provider_servers import posted

from caltrop_core.conversation import Conversation
from caltrop_core.engines.api import batch_apis
from caltrop_core.engines.budget import LocalBudget, OverBudgetError
from caltrop_core.engines.chat import Request, Sampling
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Worker
from caltrop_core.errors import CaltropError, InputError
from caltrop_core.scheduler.generate import Generate
from caltrop_core.scheduler.unit import Stage
from caltrop_core.store import Store
from caltrop_core.store.files import Files

pytestmark = pytest.mark.filterwarnings("ignore:.*`ReadOnly` qualifier")

both = pytest.mark.parametrize("name", ["openai", "anthropic"])
PRICE = {"input": 0, "output": 1e6}


class Killed(BaseException):
    pass


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


def scrape(store, name, numbers, *, budget=None, system=None, **settings):
    model = Model(model=f"{name}/x", engine="api", batch=True, price=PRICE, **settings)
    asked = [Request(f"r{n}", Conversation.of(f"Do task {n}", system=system)) for n in numbers]
    unit = Generate(
        id="shard",
        stage=Stage.SCRAPE,
        label="",
        generator={},
        requests=asked,
        sampling=Sampling(10),
        engine=model.kind(model),
    )
    unit.perform(Worker(store.files, budget=budget))
    return posted(store, "replies", "text", "dollars")


def echo(body):
    return body["messages"][-1]["content"]


def answers(numbers, dollars=1.5):
    return [(f"Do task {n}", dollars) for n in numbers]


def notes(store):
    return list(store.folder.glob("batches/*/*"))


@both
def test_a_study_pays_half_and_shares_its_cache_with_direct_calls(lab, serve, name):
    provider = serve(name)
    provider.polls = 3
    lab.prompts(range(3), "A FORBIDDEN task")
    lab.set(teacher={"model": f"{name}/x", "api_base": None, "batch": True, "price": PRICE})
    lab.run("scrape")
    assert sum(len(batch["rows"]) for batch in provider.batches.values()) == len(provider.bodies) == 8
    counted = (
        "SELECT status, count(*), bool_and(coalesce(dollars = completion_tokens / 2, true)) FROM replies"
    )
    assert lab.sql(f"{counted} GROUP BY ALL ORDER BY ALL") == [("ok", 6, True), ("refused", 2, True)]
    assert notes(lab.store) == []
    lab.set(teacher={"batch": False})
    lab.run("scrape")
    assert len(provider.bodies) == 8


@both
@pytest.mark.parametrize("point", ["before creating", "after creating", "after noting", "before saving"])
def test_a_killed_run_finds_its_batch_even_for_other_shards(serve, store, monkeypatch, name, point):
    provider, write, calls = serve(name, echo), Files.write, Counter()

    def die(*_):
        raise Killed

    def write_and_die(*arguments):
        calls["write"] += 1
        if (point, calls["write"]) == ("after creating", 2):
            raise Killed
        write(*arguments)
        if (point, calls["write"]) in [("before creating", 1), ("after noting", 2)]:
            raise Killed

    with monkeypatch.context() as mortal, pytest.raises(Killed):  # noqa: PT012
        mortal.setattr(Files, "write", write_and_die)
        mortal.setattr(Files, "post", die)
        scrape(store, name, range(4))
    # Someone else's batches come after it, and one has its size.
    for others in ([10], [11, 12, 13, 14], [15]):
        scrape(Store(store.folder.with_name("other")), name, others)
    assert scrape(store, name, [2, 3, 4]) == answers([2, 3, 4])
    assert len(notes(store)) == 1
    assert scrape(store, name, [0, 1, 5]) == answers(range(6))
    assert (len(provider.paid), notes(store)) == (6 + 6, [])


@both
def test_a_batch_whose_creation_seemed_to_fail_is_not_created_again(serve, store, name):
    provider = serve(name, echo)

    def fail():
        raise provider.error(504, "Gateway timeout")

    provider.on_create = fail
    assert (scrape(store, name, range(3)), len(provider.batches)) == (answers(range(3)), 1)


@both
def test_expired_cancelled_and_partly_failed_batches_lose_nothing(serve, store, name):
    provider = serve(name, echo)
    provider.fates = ["expired", "cancelled"]
    provider.rejections = [provider.error(500, "Oops"), provider.error(400, "Too odd")]
    assert scrape(store, name, range(8)) == answers([0, *range(2, 8)])
    [(failed, cause)] = posted(store, "failures", "id", "error")
    assert (failed, "Too odd" in cause) == ("r1", True)
    assert scrape(store, name, [1]) == answers(range(8))
    assert (len(provider.paid), notes(store)) == (8, [])


@both
def test_it_learns_of_refused_settings_and_of_reasoning(serve, store, name):
    provider = serve(name, echo, thinks=20, refuses=["temperature"])
    assert scrape(store, name, range(2), retries=0) == answers(range(2), (10 + 23) / 2)
    assert len(provider.batches) == 3


@both
def test_the_cap_is_never_passed(serve, store, name):
    provider = serve(name, echo)
    with pytest.raises(OverBudgetError):
        scrape(store, name, range(9), budget=LocalBudget(11))
    # Each may cost 5, and does cost 1.5.
    assert [len(batch["rows"]) for batch in provider.batches.values()] == [2, 1, 1, 1]
    assert (posted(store, "replies", "dollars"), notes(store)) == ([(1.5,)] * 5, [])


@both
@pytest.mark.parametrize(("limit", "value"), [("most_requests", 2), ("most_bytes", 700)])
def test_batches_keep_to_the_providers_limits(serve, store, monkeypatch, name, limit, value):
    provider = serve(name, echo)
    for api in (batch_apis.OpenAiBatches, batch_apis.AnthropicBatches):
        monkeypatch.setattr(api, limit, value)
    assert scrape(store, name, range(7)) == answers(range(7))
    size = len if limit == "most_requests" else lambda rows: len(json.dumps({"requests": rows}))
    assert 1 < len(provider.batches) < 7
    assert all(size(batch["rows"]) <= value for batch in provider.batches.values())


def test_a_full_queue_makes_batches_smaller(serve, store):
    provider = serve("openai", echo)
    provider.fates = [("token_limit_exceeded", "Enqueued token limit reached.")]
    assert scrape(store, "openai", range(6), retries=0) == answers(range(6))
    assert [len(batch["rows"]) for batch in provider.batches.values()] == [6, 3, 3]


def test_a_batch_that_fails_as_a_whole_says_why_without_its_echo(serve, store):
    provider = serve("openai", echo)
    provider.fates = [("model_not_found", "Cannot run 'Zanzibar quokka'")]
    with pytest.raises(InputError, match=r"model_not_found Cannot \[redacted\]\)\. Check the model's name"):
        scrape(store, "openai", range(2), system="Zanzibar quokka")
    assert scrape(store, "openai", range(2), system="Zanzibar quokka") == answers(range(2))


@both
def test_a_batch_that_has_vanished_is_paid_again_only_once_it_is_too_old(serve, store, monkeypatch, name):
    provider = serve(name, echo)
    provider.on_create = provider.batches.clear
    with pytest.raises(CaltropError, match=f"noted in {store.folder}"):
        scrape(store, name, [1])
    provider.on_create, [note] = lambda: None, notes(store)
    with pytest.raises(CaltropError, match="404"):
        scrape(store, name, [1])
    note.write_text(json.dumps(json.loads(note.read_text()) | {"started": time.time() - 30 * 86400}))
    assert scrape(store, name, [1]) == answers([1])


def test_a_provider_without_one_is_refused(store):
    with pytest.raises(InputError, match="no batch API"):
        scrape(store, "deepseek", [1], api_base="http://127.0.0.1:9")
