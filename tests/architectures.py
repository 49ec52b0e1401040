"""Compares a tiny checkpoint of an architecture with stock transformers, PEFT and TRL."""

import pytest
import torch
from datasets import Dataset
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file
from tiny_models import ask, tiny_model
from transformers import AutoModelForCausalLM, AutoModelForImageTextToText, GenerationConfig, set_seed
from trl import SFTConfig, SFTTrainer

from caltrop_core.conversation import Conversation
from caltrop_core.engines.local.model import LocalModel
from caltrop_core.models.loading import device
from caltrop_core.training.config import Training
from caltrop_core.training.examples import examples
from caltrop_core.training.trainer import train

PATHS = {
    family: path
    for path, families in {
        "fast": "cohere gemma gpt2 gpt_neox granite llama olmo olmo2 phi phi3 qwen2 qwen3 smollm3",
        "batched": """bamba bloom deepseek_v3 deepseek_v4 falcon falcon_h1 gemma2 gemma3 gemma3_text gemma4
            gemma4_text gpt_oss granitemoehybrid jamba lfm2 llama4_text mistral mistral3 mixtral nemotron_h
            olmo_hybrid qwen2_moe qwen3_5 qwen3_5_text qwen3_moe qwen3_next zamba2""",
        "stock": "bart falcon_mamba mamba mamba2 minimax recurrent_gemma rwkv xlstm",
    }.items()
    for family in families.split()
} | {"phi3 longrope": "batched"}

PROMPTS = ["a", "b", "Sort a list", "Parse a date in any format", "Why?", "Read a file", "zip it", "Go " * 15]
SYSTEM = "State the version."
TURNS = [
    [("user", "Task"), ("assistant", "Done")],
    [("user", "Task two"), ("assistant", "Done as well!")],
    [("user", "Task three"), ("assistant", "Which?"), ("user", "That"), ("assistant", "Fine")],
]
# PEFT refuses to tune this layer in these families.
MAMBAS = {"falcon_h1", "falcon_mamba", "mamba", "mamba2", "nemotron_h"}


def stock_model(checkpoint, family):
    kind = AutoModelForImageTextToText if family == "mistral3" else AutoModelForCausalLM
    return kind.from_pretrained(checkpoint.location, dtype=torch.float32, device_map=device())


def assert_same_answers(engine, stock, prompts=PROMPTS, tokens=20):
    """Ours are written together, and transformers' one by one. Returns their lengths."""
    lengths, stops = [], engine.renderer.stops
    stock.generation_config = GenerationConfig(
        max_new_tokens=tokens, eos_token_id=stops, pad_token_id=stops[0]
    )
    for prompt, reply in ask(engine, prompts, system=SYSTEM, max_tokens=tokens).items():
        asked = torch.tensor(
            [engine.renderer.prompt(Conversation.of(prompt, system=SYSTEM))], device=device()
        )
        written = stock.generate(input_ids=asked, attention_mask=torch.ones_like(asked))
        expected = written[0, asked.shape[1] :].tolist()
        assert reply.text == engine.renderer.decode([token for token in expected if token not in stops])
        assert (reply.completion_tokens, reply.status == "truncated") == (
            len(expected),
            expected[-1] not in stops,
        )
        lengths.append(len(expected))
    return lengths


def assert_same_step(checkpoint, renderer, base, family, folder):
    """One step moves each weight by its gradient's sign, so the loss of a second step is compared too."""
    turns = [[{"role": role, "content": text} for role, text in row] for row in TURNS]
    rows, losses = [found for row in turns for found in examples(renderer, Conversation(row))], []
    settings = Training(epochs=2, learning_rate=1e-3, batch_size=len(rows), rank=4)
    train(checkpoint, "float32", renderer, rows, settings, seed=1, out=folder / "ours", on_loss=losses.append)

    left_out = r".*(vision|projector|embed_audio).*|.*(feed_forward\.router|o_a_proj)" + r"|.*\.out_proj" * (
        family in MAMBAS
    )
    lora = LoraConfig(
        r=4,
        lora_alpha=8,
        target_modules="all-linear",
        exclude_modules=left_out,
        task_type="CAUSAL_LM",
        fan_in_fan_out=family == "gpt2",
    )
    arguments = SFTConfig(
        str(folder),
        num_train_epochs=2,
        learning_rate=1e-3,
        per_device_train_batch_size=len(rows),
        seed=1,
        bf16=False,
        use_cpu=device() == "cpu",
        gradient_checkpointing=False,
        # On a GPU, TRL pads further, which would switch a long-rope model to its long frequencies.
        pad_to_multiple_of=None,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    if family == "llama4_text":
        # Its class names a body that it does not have, so TRL cannot train it as it stands.
        base.base_model_prefix = "model"
    set_seed(1)
    stock = SFTTrainer(
        get_peft_model(base, lora),
        arguments,
        train_dataset=Dataset.from_list(rows),
        processing_class=renderer.tokenizer,
    )
    stock.train()
    stock.model.save_pretrained(folder / "stock", save_embedding_layers=False)
    assert losses == pytest.approx([step["loss"] for step in stock.state.log_history[:2]], abs=1e-3)
    assert losses[1] < losses[0]
    ours, theirs = (load_file(folder / side / "adapter_model.safetensors") for side in ("ours", "stock"))
    assert ours.keys() == theirs.keys()
    # A gradient that is all but zero can take either sign.
    gaps = torch.cat([(ours[name] - theirs[name]).flatten() for name in ours])
    assert (gaps.abs() > 1e-4).float().mean() < 0.01


def assert_as_stock(family, folder):
    no_dropout = dict.fromkeys(["resid_pdrop", "embd_pdrop", "attn_pdrop"] * (family == "gpt2"), 0.0)
    # With tied embeddings, a random model only repeats its last token.
    checkpoint = tiny_model(folder / "base", family, tie_word_embeddings=False, **no_dropout)
    engine = LocalModel(checkpoint, "float32")
    # Many stop tokens, so that rows leave the batch at different times.
    engine.renderer.stops = list(range(2, 260, 9))
    assert len(set(assert_same_answers(engine, stock_model(checkpoint, family)))) > 1
    assert_same_step(checkpoint, engine.renderer, stock_model(checkpoint, family), family, folder)
    with engine.adapted(folder / "ours"):
        tuned = PeftModel.from_pretrained(stock_model(checkpoint, family), folder / "ours")
        assert_same_answers(engine, tuned, PROMPTS[:3], tokens=8)
    assert f"the {PATHS[family]} path" in checkpoint.note
