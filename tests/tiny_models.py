"""Tiny random models of real architectures, with a byte-level tokenizer."""

from copy import deepcopy
from dataclasses import fields

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import (
    CONFIG_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    PreTrainedTokenizerFast,
)

from caltrop_core.conversation import Conversation
from caltrop_core.engines.chat import Request, Sampling
from caltrop_core.engines.config import Model
from caltrop_core.models.pinning import pin

CHAT = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
# A family takes those of these settings that it has.
SMALL = {
    name: size
    for size, names in {
        1: "n_group topk_group n_groups first_k_dense_replace",
        2: "num_hidden_layers num_key_value_heads num_experts_per_tok linear_num_key_heads",
        4: """num_attention_heads num_heads num_experts num_local_experts n_routed_experts
            linear_num_value_heads linear_num_heads""",
        8: """mamba_n_heads mamba_num_heads mamba_d_state state_size ssm_state_size mamba_chunk_size
            chunk_size qk_rope_head_dim qk_nope_head_dim rotary_dim adapter_rank
            hidden_size_per_layer_input""",
        16: """head_dim v_head_dim mamba_head_dim linear_head_dim linear_key_head_dim linear_value_head_dim
            kv_lora_rank q_lora_rank""",
        32: "moe_intermediate_size shared_expert_intermediate_size moe_shared_expert_intermediate_size",
        64: "hidden_size",
        128: "intermediate_size intermediate_size_mlp shared_intermediate_size ffn_dim mamba_d_ssm",
        1024: "max_position_embeddings",
    }.items()
    for name in names.split()
}
_WINDOW = {"sliding_window": 24}
_HYBRID = {"layer_types": ["linear_attention", "full_attention"]}
_LATENT = {"num_key_value_heads": 4, "head_dim": 8}
_LONG = {"rope_type": "longrope", "short_factor": [1.0] * 8, "long_factor": [4.0] * 8}
# What else a family needs to be small, and to have each kind of its layers.
PARTICULAR = {
    "bamba": {"attn_layer_indices": [1]},
    "bart": {
        "decoder_layers": 2,
        "decoder_attention_heads": 4,
        "decoder_ffn_dim": 64,
        "dropout": 0.0,
        "init_std": 0.2,
    },
    "deepseek_v3": _LATENT,
    "deepseek_v4": _WINDOW | {"o_groups": 2, "o_lora_rank": 16},
    "gemma2": _WINDOW,
    "gemma3_text": _WINDOW,
    "gemma4_text": _WINDOW | {"vocab_size_per_layer_input": 300, "global_head_dim": 32, "pad_token_id": 0},
    "gpt_oss": _WINDOW,
    "granitemoehybrid": _HYBRID,
    "jamba": {"attn_layer_period": 2, "attn_layer_offset": 1},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "mamba2": {"num_heads": 8},
    "minimax": _HYBRID,
    "mistral": _WINDOW,
    "nemotron_h": {"layers_block_type": ["mamba", "attention", "moe"], "num_hidden_layers": 3},
    "olmo_hybrid": _HYBRID,
    "phi3 longrope": {"original_max_position_embeddings": 80, "rope_parameters": _LONG},
    "qwen3_5_text": _HYBRID,
    "qwen3_next": _HYBRID,
    "recurrent_gemma": {"num_hidden_layers": 3, "attention_window_size": 24},
    "xlstm": {"hidden_size": 128, "num_heads": 2},
    "zamba2": {"layers_block_type": ["mamba", "hybrid"]},
}
# Checkpoints that also read images: their text model, and a small tower.
_TOWER = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
COMPOSITE = {
    "gemma3": ("gemma3_text", _TOWER | {"image_size": 32, "patch_size": 8}),
    "gemma4": (
        "gemma4_text",
        _TOWER | {"num_key_value_heads": 2, "head_dim": 8, "position_embedding_size": 8},
    ),
    "mistral3": ("mistral", _TOWER | {"model_type": "pixtral", "head_dim": 8, "image_size": 32}),
    "qwen3_5": ("qwen3_5_text", {"depth": 1, "hidden_size": 16, "num_heads": 2, "out_hidden_size": 64}),
}


def tiny_tokenizer(*, template=CHAT, eos="<|end|>", alphabet=None, merges=()):
    symbols = ["<|eos|>", "<|start|>", "<|end|>", *sorted(alphabet or pre_tokenizers.ByteLevel.alphabet())]
    symbols += map("".join, merges)
    core = Tokenizer(models.BPE({symbol: index for index, symbol in enumerate(symbols)}, list(merges)))
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    core.add_special_tokens(symbols[:3])
    return PreTrainedTokenizerFast(
        tokenizer_object=core,
        eos_token=eos,
        pad_token=eos,
        unk_token=eos,
        bos_token=None,
        chat_template=template,
    )


def _settings(family, tokenizer, overrides):
    kind = CONFIG_MAPPING[family.split()[0]]
    declared = {field.name for field in fields(kind)} | set(kind.attribute_map)
    settings = {name: size for name, size in SMALL.items() if name in declared}
    settings |= {"vocab_size": len(tokenizer), "initializer_range": 0.2, "model_type": kind.model_type}
    tokens = {"eos_token_id": tokenizer.eos_token_id, "pad_token_id": None, "bos_token_id": None}
    return settings | tokens | deepcopy(PARTICULAR.get(family, {})) | overrides


def tiny_model(
    folder, family="llama", *, template=CHAT, eos="<|end|>", alphabet=None, merges=(), seed=0, **overrides
):
    tokenizer = tiny_tokenizer(template=template, eos=eos, alphabet=alphabet, merges=merges)
    torch.manual_seed(seed)
    if family in COMPOSITE:
        text, tower = COMPOSITE[family]
        parts = {"text_config": _settings(text, tokenizer, overrides), "vision_config": dict(tower)}
        parts |= {"tie_word_embeddings": overrides.get("tie_word_embeddings", True)}
        config = AutoConfig.for_model(family, **parts)
        AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    else:
        config = AutoConfig.for_model(**_settings(family, tokenizer, overrides))
        AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return pin(Model(model=str(folder)), folder)


def ask(engine, prompts, *, system=None, processors=(), reasoning_tokens=8192, **sampling):
    requests = [Request(p, Conversation.of(p, system=system), seed=len(p)) for p in prompts]
    replies = []
    engine.generate(
        requests, Sampling(**{"max_tokens": 20} | sampling), replies.append, processors, reasoning_tokens
    )
    assert sorted(reply.id for reply in replies) == sorted(prompts)
    return {reply.id: reply for reply in replies}


def texts(replies):
    return {prompt: reply.text for prompt, reply in replies.items()}
