import pytest
import torch
from safetensors.torch import load_file
from tiny_models import ask, texts, tiny_model

from caltrop_core.engines.config import Model
from caltrop_core.engines.local.agreement import LIMITS
from caltrop_core.engines.local.model import LocalModel
from caltrop_core.models.loading import device, load_weights, native_precision
from caltrop_core.models.pinning import pin
from caltrop_core.models.renderer import Renderer
from caltrop_core.training import packed, trainer
from caltrop_core.training.config import Training
from caltrop_core.training.examples import example

ROWS = [(f"Task {'x' * n}", f"Done {n}" + "!" * (n % 3)) for n in range(7)]
SETTINGS = Training(epochs=2, learning_rate=3e-3, batch_size=4, rank=4)


def teach(checkpoint, out, rows=ROWS, settings=SETTINGS, precision="float32"):
    renderer, losses = Renderer.load(checkpoint.location), []
    examples = [example(renderer, *row) for row in rows]
    trainer.train(checkpoint, precision, renderer, examples, settings, seed=1, out=out, on_loss=losses.append)
    return losses


@pytest.mark.parametrize("family", ["granite", "mistral"], ids=["packed", "padded"])
def test_a_familys_own_dropout_is_off_on_every_path(tmp_path, family):
    losses = [
        teach(tiny_model(tmp_path / str(rate), family, attention_dropout=rate), tmp_path / "out")
        for rate in (0.0, 0.5)
    ]
    assert losses[0] == losses[1]


def test_a_real_student_in_bfloat16_agrees_with_one_in_float32(tmp_path):
    if native_precision() != "bfloat16":
        pytest.skip("this processor has no bfloat16")
    checkpoint = pin(Model(model="HuggingFaceTB/SmolLM2-135M-Instruct"), None)
    rows, settings = (
        [(prompt, "It is done.") for prompt, _ in ROWS],
        Training(learning_rate=1e-3, batch_size=4),
    )
    losses, answers = [], []
    for precision in ("float32", "bfloat16"):
        losses.append(teach(checkpoint, tmp_path / precision, rows, settings, precision))
        engine = LocalModel(checkpoint, precision)
        with engine.adapted(tmp_path / precision):
            answers.append(texts(ask(engine, ["Task one", "Task two"], max_tokens=8)))
        # Rotary frequencies lose too much in bfloat16.
        assert {buffer.dtype for buffer in engine.model.buffers()} == {torch.float32}
    assert losses[1] == pytest.approx(losses[0], abs=0.2)
    assert answers[0] == answers[1]


def test_packed_samples_do_not_see_each_other(tmp_path):
    checkpoint = tiny_model(tmp_path)
    renderer, model = Renderer.load(checkpoint.location), load_weights(checkpoint, "float32", on="cpu")
    model.set_attn_implementation(packed.ATTENTION)

    def last_logits(first_answer):
        batch = packed.pack([example(renderer, "One", first_answer), example(renderer, "Two", "same")])
        del batch["targets"]
        return model(**batch, use_cache=False).logits[0, -4:]

    torch.testing.assert_close(
        last_logits("short"), last_logits("something else entirely"), atol=1e-4, rtol=0
    )


def test_splitting_a_batch_to_fit_memory_changes_nothing(tmp_path, monkeypatch):
    checkpoint = tiny_model(tmp_path / "base")
    whole = teach(checkpoint, tmp_path / "whole")
    monkeypatch.setattr(trainer, "CPU_ACTIVATION_BYTES", 1)
    assert teach(checkpoint, tmp_path / "split") == pytest.approx(whole, abs=2e-3)


@pytest.mark.parametrize("eos", ["<|end|>", "<|eos|>"], ids=["pad is end of turn", "base model"])
def test_a_student_learns_to_stop_and_leaves_its_base_model_as_it_was(tmp_path, eos):
    checkpoint = tiny_model(tmp_path / "base", eos=eos)
    rows = [(prompt, "ok") for prompt, _ in ROWS]
    teach(checkpoint, tmp_path / "student", rows, Training(epochs=30, learning_rate=1e-2))
    assert all("lora" in name for name in load_file(tmp_path / "student/adapter_model.safetensors"))

    engine, prompts = LocalModel(checkpoint, "float32"), [prompt for prompt, _ in ROWS]
    before = texts(ask(engine, prompts))
    with engine.adapted(tmp_path / "student"):
        assert {(reply.text, reply.status) for reply in ask(engine, prompts).values()} == {("ok", "ok")}
    assert texts(ask(engine, prompts)) == before
    assert "ok" not in before.values()


@pytest.mark.skipif(device() != "cuda", reason="needs a GPU")
@pytest.mark.parametrize("precision", ["bfloat16", "4bit"])
def test_a_student_learns_on_a_gpu_and_frees_it(tmp_path, precision):
    if precision == "4bit":
        pytest.importorskip("bitsandbytes")
    checkpoint = tiny_model(tmp_path / "base")
    rows = [(prompt, "ok") for prompt, _ in ROWS]
    teach(checkpoint, tmp_path / "student", rows, Training(epochs=30, learning_rate=1e-2), precision)
    assert torch.cuda.memory_allocated() < 2**27
    with pytest.MonkeyPatch.context() as patch:
        # A random model has no margin between tokens, so it would fail the check of a lossy path.
        patch.setitem(LIMITS, "4bit", (100, 0))
        engine = LocalModel(checkpoint, precision)
    with engine.adapted(tmp_path / "student"):
        assert set(texts(ask(engine, [prompt for prompt, _ in ROWS])).values()) == {"ok"}
