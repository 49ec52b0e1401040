from dataclasses import replace

import pytest
from tiny_models import CHAT, ask, texts, tiny_model

from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.config import Model
from caltrop_core.engines.local import int8
from caltrop_core.engines.local.engine import LocalEngine
from caltrop_core.engines.local.model import DisagreementError, LocalModel
from caltrop_core.models.loading import load_weights
from caltrop_core.models.pinning import pin

PROMPTS = ["a", "Sort a list", "Parse a date in any format", "Why?", "Read a file of numbers", "zip it"]
SYSTEM = "State the version first."


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return LocalModel(tiny_model(tmp_path_factory.mktemp("model")), "float32")


def test_a_sampled_reply_depends_on_its_seed_and_not_on_its_batch(engine):
    together = texts(ask(engine, PROMPTS, temperature=1.0))
    assert together == {p: ask(engine, [p], temperature=1.0)[p].text for p in PROMPTS}
    assert together != texts(ask(engine, PROMPTS))


def test_a_long_prompt_changes_no_other_reply_of_its_batch(engine):
    prompts = [*PROMPTS, "Go on. " * 60]
    assert texts(ask(engine, prompts)) == {p: ask(engine, [p])[p].text for p in prompts}


@pytest.mark.parametrize("has_kernel", [True, False])
@pytest.mark.parametrize("rows", [1, 3])
def test_rows_that_take_the_place_of_finished_ones_answer_as_if_alone(engine, monkeypatch, rows, has_kernel):
    def ending_at_random(tokens, scores):
        scores[:, engine.renderer.stops[0]] = scores.logsumexp(-1) - 2
        return scores

    prompts = [f"{prompt} {'and ' * n}" for prompt in PROMPTS for n in (0, 4)]
    settings = {"temperature": 1.0, "processors": [ending_at_random], "max_tokens": 16}
    with monkeypatch.context() as stock:
        stock.setattr(engine, "paths", replace(engine.paths, padded_up_to=0))
        alone = texts(ask(engine, prompts, **settings))
    monkeypatch.setattr("caltrop_core.engines.local.batching.CPU_ROWS", rows)
    monkeypatch.setattr("caltrop_core.engines.local.slots.has_kernel", lambda model: has_kernel)
    assert texts(ask(engine, prompts, **settings)) == alone
    assert len(set(map(len, alone.values()))) > 3


def test_a_narrow_nucleus_is_greedy(engine):
    assert texts(ask(engine, PROMPTS, temperature=1.0, top_p=1e-6)) == texts(ask(engine, PROMPTS))


def test_logits_processors_steer_the_exact_path(engine):
    def only_x(tokens, scores):
        scores[:, engine.renderer.answer("x")[0]] += 1000
        return scores

    assert set(texts(ask(engine, PROMPTS, processors=[only_x], max_tokens=8)).values()) == {"x" * 8}


def test_a_limit_on_the_answer_is_not_spent_on_reasoning(tmp_path, monkeypatch):
    monkeypatch.setattr("caltrop_core.engines.replies.FIRST_PASS_TOKENS", 8)
    opens = CHAT.replace("assistant\n{% endif", "assistant\n<think>\n{% endif")
    engine = LocalModel(tiny_model(tmp_path, template=opens), "float32")

    def scripted(tokens, scores):
        for row, so_far in enumerate(map(engine.renderer.decode, tokens)):
            asked, _, written = so_far.partition("<think>\n")
            script = "x" * asked.count("?") + "</think>\n\n0123456789"
            scores[row, engine.renderer.answer(script[len(written) :] + "!")[0]] += 1000
        return scores

    replies = ask(
        engine, ["?" * 5, "?" * 40, "?" * 70], processors=[scripted], max_tokens=4, reasoning_tokens=60
    )
    assert {len(prompt): (len(r.reasoning), r.text, r.status) for prompt, r in replies.items()} == {
        5: (5, "0123", "truncated"),
        40: (40, "0123", "truncated"),
        70: (60, "", "truncated"),
    }
    # The context bounds it too.
    [reply] = ask(engine, ["?" * 900], processors=[scripted], max_tokens=4).values()
    assert (reply.prompt_tokens + reply.completion_tokens + 4, reply.text) == (1024, "")


def test_the_allowance_for_reasoning_is_hashed_only_where_the_template_can_reason(tmp_path):
    def sent(name, template):
        checkpoint = tiny_model(tmp_path / name, template=template)
        return LocalEngine(Model(model=name, reasoning_tokens=7), checkpoint).sent(Sampling(5))

    as_released = {"max_tokens": 5, "temperature": 0.0, "top_p": 1.0}
    assert sent("plain", CHAT) == as_released
    assert sent("thinker", CHAT + "<think>") == as_released | {"reasoning_tokens": 7}


def test_a_prompt_beyond_the_context_fails_alone(engine):
    replies = ask(engine, ["Hi", "x" * 2000])
    assert replies["Hi"].status != "failed"
    assert "context of 1024" in replies["x" * 2000].error


def test_int8_is_refused_when_it_disagrees_with_the_exact_model(tmp_path):
    # Weights this large make the model chaotic, so that rounding changes its answers.
    with pytest.raises(DisagreementError, match="cannot run in int8"):
        LocalModel(tiny_model(tmp_path, initializer_range=1.0, num_hidden_layers=6), "int8")


def test_int8_agrees_with_a_real_model():
    checkpoint = pin(Model(model="HuggingFaceTB/SmolLM2-135M-Instruct"), None)
    if not int8.can_quantise(load_weights(checkpoint, "float32")):
        pytest.skip("this CPU has no int8 path")
    engine = LocalModel(checkpoint, "int8")
    assert 0 < engine.agreement.divergence < 0.03
    assert "Paris" in ask(engine, ["What is the capital of France?"])["What is the capital of France?"].text


def test_loading_a_model_takes_no_code_from_the_hub(engine):
    assert not engine.model.use_kernels
