"""A sample of the table in tests/cluster/test_architectures.py."""

import pytest
from architectures import assert_as_stock
from safetensors.torch import load_file
from tiny_models import tiny_model
from transformers import AutoModelForImageTextToText

from caltrop_core.models.adapters import copy_for_whole_checkpoint
from caltrop_core.models.renderer import Renderer
from caltrop_core.training.config import Training
from caltrop_core.training.examples import example
from caltrop_core.training.trainer import train


@pytest.mark.parametrize("family", ["llama", "gpt2", "qwen3_5", "qwen3_moe", "gemma4", "mistral3", "mamba"])
def test_an_architecture_answers_and_learns_as_with_stock_libraries(family, tmp_path):
    assert_as_stock(family, tmp_path)


@pytest.mark.parametrize("family", ["qwen3_5", "gemma3"])
def test_an_adapter_for_vllm_has_the_names_of_the_whole_checkpoint(family, tmp_path):
    checkpoint = tiny_model(tmp_path / "base", family)
    renderer, settings = Renderer.of(checkpoint), Training(epochs=1, rank=4)
    train(
        checkpoint,
        "float32",
        renderer,
        [example(renderer, "Hi", "Yes")],
        settings,
        seed=0,
        out=tmp_path,
        on_loss=print,
    )
    (tmp_path / "served").mkdir()
    copy_for_whole_checkpoint(tmp_path, checkpoint, tmp_path / "served")

    whole = dict(AutoModelForImageTextToText.from_pretrained(checkpoint.location).named_modules())
    names = load_file(tmp_path / "served/adapter_model.safetensors")
    adapted = {name.removeprefix("base_model.model.").partition(".lora_")[0] for name in names}
    assert adapted
    assert adapted <= {name for name in whole if name.startswith("model.language_model.")}
