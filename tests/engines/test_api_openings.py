import math
from functools import partial

import pytest
from provider_servers import CONTINUING, KEY, logprob_of
from runs import worked_out

from caltrop_core.engines.api.engine import ApiEngine
from caltrop_core.engines.budget import OverBudgetError
from caltrop_core.engines.chat import Opening
from caltrop_core.engines.config import Model, Price
from caltrop_core.engines.engine import Ability
from caltrop_core.errors import CaltropError, InputError
from caltrop_core.scheduler.openings import (
    continuations_of,
    dollars_spent_on,
    likelihoods_of,
    most_dollars_for,
    permitted,
)
from caltrop_core.scheduler.unit import Stage
from caltrop_core.store import Store

CHAT, CONTINUE, WEIGH = Ability.CHAT, Ability.CONTINUE, Ability.WEIGH
OPENINGS = [
    Opening("Add them up", "def add(xs):\n    ", ("total", "acc", "total sum")),
    Opening("Name someone", 'name = "', ("Ada", "Bo")),
]
SCRIPTS = [
    "Off we go, from the start: one, two, three, four, five",
    "def add(xs):\n    total = 0",
    'name = "Ada"',
]
LIKELIHOODS = [
    [logprob_of(" total"), logprob_of(" acc"), logprob_of(" total") + logprob_of(" sum")],
    [logprob_of("Ada"), logprob_of("Bo")],
]
GREEDY = [[("total = 0", 1)], [('Ada"', 1)]]
WITH_RIVALS = [
    [("total = 0", math.exp(-0.5)), ("acc", math.exp(-1.5)), (";", math.exp(-3))],
    [('Ada"', math.exp(-0.5)), (" acc", math.exp(-1.5)), (";", math.exp(-3))],
]


def go_on(begun):
    if isinstance(begun, dict):
        last = begun["messages"][-1]
        begun = last["content"] * (last["role"] == "assistant")
    found = [script.removeprefix(begun) for script in SCRIPTS if begun and script.startswith(begun)]
    # In a new turn, a clever model takes up the count.
    return found[0] if found else "four, five, six"


@pytest.fixture
def serve(serve):
    return partial(serve, respond=go_on, among=CONTINUING)


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


def engine_of(model, **settings):
    return ApiEngine(Model(model=model, engine="api", price=Price(input=1, output=2), **settings))


def posted_to(server, **settings):
    return engine_of("hosted_vllm/student", api_base=server.url, **settings)


def everything(engine, job, openings=OPENINGS):
    able = permitted(job, engine)
    return [
        call(job, engine, openings, Stage.PROBE) if ability in able else None
        for ability, call in [(CONTINUE, continuations_of), (WEIGH, likelihoods_of)]
    ]


def weighed(engine, job):
    return likelihoods_of(job, engine, OPENINGS, Stage.PROBE)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("hosted_vllm/student", [WITH_RIVALS, LIKELIHOODS]),
        ("together_ai/org/student", [GREEDY, LIKELIHOODS]),
        ("fireworks_ai/accounts/a/models/student", [GREEDY, LIKELIHOODS]),
        ("anthropic/claude-haiku-4-5", [GREEDY, None]),
        ("mistral/mistral-small-latest", [GREEDY, None]),
        ("deepseek/deepseek-chat", [GREEDY, None]),
        ("openrouter/org/student", [GREEDY, None]),
        ("openai/gpt-4o-mini", [WITH_RIVALS, None]),
    ],
)
def test_each_provider_gives_what_it_allows_within_the_forecast_and_only_once(serve, store, model, expected):
    server, engine = serve(model.partition("/")[0]), engine_of(model)
    assert worked_out(store, partial(everything, engine)) == expected
    calls = len(server.bodies)

    def again(job):
        spent = {ability: dollars_spent_on(job, engine, OPENINGS, ability) for ability in (CONTINUE, WEIGH)}
        return everything(engine, job), spent

    found, spent = worked_out(store, again)
    assert (found, len(server.bodies)) == (expected, calls)
    assert sum(map(bool, (spent[CONTINUE] | spent[WEIGH]).values())) == len(server.paid)
    for ability, costs in spent.items():
        assert 0 < sum(costs.values()) <= most_dollars_for(engine, OPENINGS, ability)


@pytest.mark.parametrize(
    ("behaviour", "expected"),
    [
        ({}, [WITH_RIVALS, LIKELIHOODS]),
        # As SGLang.
        ({"takes": ("final", "top", "text", "echo")}, [WITH_RIVALS, LIKELIHOODS]),
        ({"refuses": ("logprobs",)}, [GREEDY, LIKELIHOODS]),
        ({"takes": ("prefill",), "refuses": ("continue_final_message",)}, [GREEDY, None]),
        # These ignore the opening, `echo`, or the switch that keeps the turn open.
        ({"takes": ()}, [None, None]),
        ({"takes": ("text",)}, [GREEDY, None]),
        ({"takes": ("prompt_logprobs",)}, [None, None]),
    ],
)
def test_a_server_passes_only_for_what_it_honours(serve, store, behaviour, expected):
    engine = posted_to(serve("hosted_vllm", **behaviour))
    assert worked_out(store, partial(everything, engine)) == expected
    if not expected[1]:
        with pytest.raises(InputError, match="cannot give the likelihood of an ending"):
            worked_out(store, partial(weighed, engine))


def test_a_loose_end_is_left_for_the_model_to_write(serve, store):
    scripts = {"x = self": ".total", "y =": "= 1", "def f():": "\n\n    acc", "": "Hello"}
    server = serve("hosted_vllm", respond=lambda begun: scripts.get(begun) or go_on(begun), takes=("final",))
    openings = [Opening("Go", text, ("a", "b")) for text in ("x = self.", "y = ", "def f():\n    ", "")]
    found, _ = worked_out(store, partial(everything, posted_to(server), openings=openings))
    assert found == [[(text, 1)] for text in ("total", "", "acc", "Hello")]


@pytest.mark.parametrize(
    ("status", "message"), [(400, "Invalid API key"), (400, "Unknown model"), (404, "Not Found")]
)
def test_a_wrong_setting_is_not_taken_for_a_refusal(serve, store, status, message):
    engine = posted_to(server := serve("hosted_vllm"))
    server.rejections = [server.error(status, message)]
    with pytest.raises(InputError, match="cannot be used"):
        worked_out(store, lambda job: permitted(job, engine))
    assert worked_out(store, partial(everything, engine)) == [WITH_RIVALS, LIKELIHOODS]


@pytest.mark.parametrize("model", ["hosted_vllm/student", "together_ai/org/student"])
def test_a_lost_ending_spoils_its_opening_and_alone_is_asked_for_again(serve, store, model):
    server, engine = serve(model.partition("/")[0]), engine_of(model, retries=1, concurrency=1)
    worked_out(store, lambda job: permitted(job, engine))
    server.bodies.clear()
    server.rejections = [server.error(503, f"Down, for {KEY}") for _ in range(2)]
    with pytest.raises(CaltropError, match=r"1 of 5 requests .* HTTP 503") as raised:
        worked_out(store, partial(weighed, engine), max_failed=0.4)
    assert KEY not in str(raised.value)
    server.rejections = [server.error(503, "Down") for _ in range(2)]
    assert worked_out(store, partial(weighed, engine), max_failed=0.5) == [None, LIKELIHOODS[1]]
    assert worked_out(store, partial(weighed, engine)) == LIKELIHOODS
    assert len(server.bodies) == 5 + 4


def test_a_run_that_stops_at_its_cap_keeps_every_paid_call(serve, store):
    engine = posted_to(server := serve("hosted_vllm"))
    worked_out(store, lambda job: permitted(job, engine))
    server.paid.clear()
    with pytest.raises(OverBudgetError):
        worked_out(store, partial(weighed, engine), max_dollars=140e-6)
    assert 0 < len(server.paid) < 5
    assert worked_out(store, partial(weighed, engine)) == LIKELIHOODS
    assert len(server.paid) == 5


@pytest.mark.parametrize(
    "places",
    [
        [None, None],
        [None, {"1": {"logprob": math.nan, "decoded_token": "a"}}],
        [None, *({"1": {"logprob": -1, "decoded_token": letter}} for letter in KEY)],
    ],
    ids=["missing", "not a number", "a credential"],
)
def test_log_probabilities_that_cannot_be_kept_fail_their_request(serve, store, places):
    engine = posted_to(server := serve("hosted_vllm"), retries=0)
    worked_out(store, lambda job: permitted(job, engine))
    answer = server.answer
    server.answer = lambda body: answer(body) | {"prompt_logprobs": places}
    with pytest.raises(CaltropError, match="lacks the prompt's log-probabilities"):
        worked_out(store, partial(weighed, engine))


def test_another_address_is_tried_and_asked_afresh(serve, store):
    first, second = serve("hosted_vllm"), serve("hosted_vllm", takes=())
    assert worked_out(store, lambda job: permitted(job, posted_to(first))) == {CHAT, CONTINUE, WEIGH}
    assert worked_out(store, lambda job: permitted(job, posted_to(second))) == {CHAT}
    assert len(first.bodies) == 2
