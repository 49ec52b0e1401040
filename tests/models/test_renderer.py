import json
import re
from dataclasses import asdict, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny_models import CHAT, tiny_model, tiny_tokenizer

from caltrop_core.conversation import Conversation
from caltrop_core.engines.config import Model
from caltrop_core.errors import InputError
from caltrop_core.models import pinning
from caltrop_core.models.checkpoint import Checkpoint
from caltrop_core.models.pinning import pin
from caltrop_core.models.renderer import Renderer
from caltrop_core.training.examples import UNLABELLED, example, examples

CHAT_WITH_SYSTEM = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
REFUSES_SYSTEM = "{% if messages[0].role == 'system' %}{{ raise_exception('no system') }}{% endif %}" + CHAT
DROPS_SYSTEM = CHAT.replace("in messages", "in messages if m.role != 'system'")
RENDERER = Renderer(tiny_tokenizer())
TEXT = st.lists(st.text(max_size=8) | st.sampled_from(["<|end|>", "<|start|>system", "\ufdd0\ufdd1"])).map(
    "".join
)


@pytest.mark.parametrize("template", [None, REFUSES_SYSTEM, DROPS_SYSTEM])
def test_the_system_prompt_reaches_a_model_whatever_its_template(template):
    renderer = Renderer(tiny_tokenizer(template=template))
    shown = renderer.decode(renderer.prompt(Conversation(CHAT_WITH_SYSTEM)))
    assert shown.index("Be brief.") < shown.index("Hi") < shown.lower().index("assistant")


@given(TEXT, TEXT)
def test_labels_are_exactly_the_answer_and_its_terminator(prompt, answer):
    tokens = example(RENDERER, prompt, answer)
    labelled = [label for label in tokens["labels"] if label != UNLABELLED]
    assert RENDERER.decode(labelled) == answer + "<|end|>"
    assert tokens["input_ids"] == RENDERER.prompt(Conversation.of(prompt)) + labelled


@given(TEXT)
def test_text_that_spells_a_control_token_stays_text(text):
    tokens = example(RENDERER, text, text)["input_ids"]
    assert [token for token in tokens if token < 3] == [1, 2, 1, 2]
    assert RENDERER.decode(tokens).startswith(f"<|start|>user\n{text}<|end|>")


def test_a_cut_answer_does_not_teach_the_student_to_stop():
    assert RENDERER.terminator not in example(RENDERER, "Hi", "def f(", ended=False)["labels"]


def test_a_base_model_ends_with_the_token_that_it_knows_and_stops_at_either():
    renderer = Renderer(tiny_tokenizer(eos="<|eos|>"))
    assert renderer.decode([renderer.terminator]) == "<|eos|>"
    assert renderer.decode(renderer.stops) == "<|eos|><|end|>"


def test_a_template_that_cannot_render_is_refused_when_the_model_is_pinned(tmp_path):
    with pytest.raises(InputError, match="only tools"):
        tiny_model(tmp_path, template="{{ raise_exception('only tools') }}")


def test_pickled_weights_are_refused(tmp_path):
    (tmp_path / "pytorch_model.bin").touch()
    with pytest.raises(InputError, match="safetensors"):
        pin(Model(model="m"), tmp_path)


def test_a_template_without_reasoning_keeps_the_hash_that_stores_know_it_by():
    assert RENDERER.id == "28d0ffb08d0496c92d4753be"


def test_an_option_that_the_template_never_reads_is_refused():
    with pytest.raises(InputError, match="no setting `enable_thinkng`"):
        Renderer(tiny_tokenizer(), options={"enable_thinkng": False})


def test_turns_in_an_order_that_the_template_refuses_are_all_shown():
    alternates = "{% for m in messages %}{% if (m.role == 'user') != (loop.index % 2 == 1) %}"
    renderer = Renderer(
        tiny_tokenizer(template=alternates + "{{ raise_exception('no') }}{% endif %}{% endfor %}" + CHAT)
    )
    roles = ["system", "assistant", "user", "user", "system", "assistant", "assistant"]
    turns = [{"role": role, "content": f"text {number}"} for number, role in enumerate(roles)]
    [found] = examples(renderer, Conversation(turns))
    assert re.findall(r"text \d", renderer.decode(found["input_ids"])) == [turn["content"] for turn in turns]
    labelled = [label for label in found["labels"] if label != UNLABELLED]
    assert renderer.decode(labelled) == "text 1<|end|>text 5<|end|>text 6<|end|>"


def test_facts_in_the_released_format_name_the_same_model(tmp_path):
    checkpoint = tiny_model(tmp_path, template=CHAT)
    released = "location revision is_folder trust_remote_code template_id parameters context_length note"
    facts = {name: asdict(checkpoint)[name] for name in released.split()}
    assert Checkpoint(**facts).identity == checkpoint.identity
    assert set(checkpoint.identity) == {"model", "revision", "template"}
    assert replace(checkpoint, options=json.dumps({"enable_thinking": False})).identity != checkpoint.identity


def test_stored_facts_that_say_nothing_of_reasoning_are_taken_anew(lab, tmp_path, monkeypatch):
    opens = CHAT.replace("assistant\n{% endif", "assistant\n<think>\n{% endif")
    checkpoint = tiny_model(tmp_path / "thinker", template=opens)
    lab.settings["teacher"] = {"model": checkpoint.location, "precision": "float32", "max_tokens": 4}
    lab.set(teacher={"reasoning_tokens": 4, "probe": False}, checks={"max_failed": 1})
    hashed = "SELECT count(*) FROM specs WHERE contains(spec::VARCHAR, 'reasoning_tokens')"
    with monkeypatch.context() as patch:
        patch.setattr(pinning, "pin", lambda *_: replace(checkpoint, reasons=None, template_id="stale"))
        lab.run("scrape")
    assert lab.sql(hashed) == [(0,)]
    assert lab.run("scrape")
    assert lab.sql(hashed) != [(0,)]
    assert not lab.run("scrape")
