import os
import sys
from pathlib import Path

import pytest
import torch
from peft import LoraConfig, get_peft_model
from runs import worked_out
from tiny_models import CHAT, tiny_model
from transformers import AutoModelForCausalLM

from caltrop_core.conversation import Conversation
from caltrop_core.engines.chat import Opening, Request
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Ability
from caltrop_core.engines.local import agreement, weighing
from caltrop_core.engines.local.engine import LocalEngine
from caltrop_core.engines.local.likelihood import log_probabilities
from caltrop_core.engines.local.model import LocalModel
from caltrop_core.engines.replies import Weighing
from caltrop_core.engines.vllm.engine import VllmEngine
from caltrop_core.errors import CaltropError
from caltrop_core.models.renderer import Renderer
from caltrop_core.scheduler.openings import continuations_of, dollars_spent_on, likelihoods_of
from caltrop_core.scheduler.unit import Stage
from caltrop_core.store import Store

MERGES = [("Ġ", "t"), ("Ġ", "s"), ("Ġ", "a"), ("Ġt", "o"), ("Ġ", '"'), ('Ġ"', "/"), ("c", "c")]
OPENINGS = [
    Opening("Add them up", "    ", ("total", "sum", "acc", "t")),
    Opening("Add them up", 'name = "', ("Ada", "/tmp", "Émile")),
    Opening("Greet", "", ("Hi", "Hello", "<|end|>")),
    Opening("Count", "n = 1", ("0", "00", "01")),
    Opening("Greet", "Café.", (" So", "\n")),
]


def engine_of(folder, family="llama", precision="float32", **settings):
    checkpoint = tiny_model(folder / "model", family, merges=MERGES, tie_word_embeddings=False, **settings)
    return LocalEngine(Model(model=checkpoint.location), checkpoint, precision)


def stock_of(engine):
    return AutoModelForCausalLM.from_pretrained(engine.checkpoint.location), Renderer.of(engine.checkpoint)


@torch.no_grad()
def naive_likelihoods(model, renderer, opening, system=None):
    prompt = renderer.prompt(Conversation.of(opening.prompt, system=system))
    rows = [prompt + renderer.answer(opening.text + ending)[:-1] for ending in opening.endings]
    start, found = len(os.path.commonprefix(rows)), []  # noqa: RUF071
    for row in rows:
        logprobs = model(torch.tensor([row])).logits[0].log_softmax(-1)
        found.append(sum(float(logprobs[place - 1, row[place]]) for place in range(start, len(row))))
    return found


def asked(call, folder, engine, openings=OPENINGS, *, max_failed=0, **how):
    work = lambda job: call(job, engine, openings, Stage.PROBE, **how)  # noqa: E731
    return worked_out(Store(folder / "store"), work, max_failed=max_failed)


@pytest.mark.parametrize("family", ["llama", "gpt2", "gpt_neox", "gemma2", "lfm2", "mamba"])
def test_endings_are_as_likely_as_in_a_plain_loop(tmp_path, family, monkeypatch):
    monkeypatch.setattr(weighing, "ROW_TOKENS", 30)
    engine = engine_of(tmp_path, family)
    found, stock = asked(likelihoods_of, tmp_path, engine, system="Be brief."), stock_of(engine)
    assert found == [pytest.approx(naive_likelihoods(*stock, o, "Be brief."), abs=2e-3) for o in OPENINGS]


@pytest.mark.parametrize("family", ["llama", "lfm2", "mamba"])
def test_an_opening_goes_on_from_before_the_token_that_it_ends_in(tmp_path, family):
    engine = engine_of(tmp_path, family)
    model, renderer = stock_of(engine)
    spelled = [renderer.decode([token]) for token in range(len(renderer.tokenizer))]
    found = asked(continuations_of, tmp_path, engine)
    for opening, rest, continued in zip(OPENINGS, [" ", ' "', "", "", ""], found, strict=True):
        prompt = renderer.prompt(Conversation.of(opening.prompt))
        tokens = renderer.answer(opening.text.removesuffix(rest))[:-1]
        for _ in range(8):
            ranked = model(torch.tensor([prompt + tokens])).logits[0, -1].argsort(descending=True).tolist()
            token = next(t for t in ranked if spelled[t].startswith(rest) or rest.startswith(spelled[t]))
            if token in renderer.stops:
                break
            tokens, rest = [*tokens, token], rest[len(spelled[token]) :]
        [(text, weight)] = continued
        assert (opening.text + text, weight) == (renderer.decode(tokens), 1)


def test_a_student_is_weighed_with_its_adapter_and_only_once(tmp_path, monkeypatch):
    base = engine_of(tmp_path)
    model, renderer = stock_of(base)
    tuned = get_peft_model(model, LoraConfig(target_modules="all-linear", init_lora_weights=False))
    tuned.save_pretrained(tmp_path / "adapter")
    adapter = Store(tmp_path / "store").files.save_adapter(tmp_path / "adapter")
    student = LocalEngine(base.model, base.checkpoint, adapter=adapter)
    found = asked(likelihoods_of, tmp_path, student)
    assert found == [pytest.approx(naive_likelihoods(tuned, renderer, o), abs=2e-3) for o in OPENINGS]
    assert found[0] != pytest.approx(asked(likelihoods_of, tmp_path, base)[0], abs=0.01)

    monkeypatch.delattr(LocalEngine, "weigh")
    assert asked(likelihoods_of, tmp_path, student, OPENINGS[::-1]) == found[::-1]
    spent = worked_out(
        Store(tmp_path / "store"), lambda job: dollars_spent_on(job, student, OPENINGS, Ability.WEIGH)
    )
    assert list(spent.values()) == [0] * len(OPENINGS)


def test_vllm_is_asked_for_the_same_tokens(tmp_path, monkeypatch):
    monkeypatch.setenv("CALTROP_VLLM_PYTHON", sys.executable)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("stand_in")))
    local = engine_of(tmp_path)
    served = VllmEngine(Model(model=local.model.model, engine="vllm"), local.checkpoint)

    def both(engine):
        calls, store = (likelihoods_of, continuations_of), Store(tmp_path / "store")
        return worked_out(store, lambda job: [call(job, engine, OPENINGS, Stage.PROBE) for call in calls])

    likelihoods, continuations = both(local)
    assert both(served) == [[pytest.approx(row, abs=2e-3) for row in likelihoods], continuations]


def test_int8_weighs_a_packed_row_as_it_does_each_ending(tmp_path, monkeypatch):
    monkeypatch.setitem(agreement.LIMITS, "int8", (1, 0))
    model = LocalModel(engine_of(tmp_path).checkpoint, "int8")
    requests = [Request(each.text, each.begun(), endings=each.endings) for each in OPENINGS]
    for found in weighing.weigh(model.model, [Weighing(request, model.renderer) for request in requests]):
        for branch, logprob in zip(found.branches, found.logprobs, strict=True):
            alone = log_probabilities(model.model, found.stem, [*branch, 0])[range(len(branch)), branch].sum()
            assert logprob == pytest.approx(float(alone), abs=0.1)


def test_a_template_that_opens_reasoning_is_taken_straight_to_the_answer(tmp_path):
    opens = CHAT.replace("assistant\n{% endif", "assistant\n<think>\n{% endif")
    shut = opens.replace("<think>\n", "<think>\n\n</think>\n\n")
    engines = {name: engine_of(tmp_path / name, template=t) for name, t in [("opens", opens), ("shut", shut)]}
    stock = stock_of(engines["shut"])
    found = asked(likelihoods_of, tmp_path, engines["opens"])
    assert found == [pytest.approx(naive_likelihoods(*stock, o), abs=2e-3) for o in OPENINGS]
    first, second = (asked(continuations_of, tmp_path, engine) for engine in engines.values())
    assert first == second
    assert all(text for [(text, _)] in first)


@pytest.mark.parametrize(("call", "nothing"), [(likelihoods_of, None), (continuations_of, [])])
def test_an_opening_past_the_context_fails_alone(tmp_path, call, nothing):
    engine, openings = engine_of(tmp_path), [OPENINGS[0], Opening("Go", "x" * 1020, ("a", "b"))]
    with pytest.raises(CaltropError, match=r"1 of 2 requests .* exceed the context of 1024"):
        asked(call, tmp_path, engine, openings)
    first, second = asked(call, tmp_path, engine, openings, max_failed=0.5)
    assert first
    assert second == nothing
