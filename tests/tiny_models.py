"""Tiny random models of real architectures, with a byte-level tokenizer."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from caltrop_core.conversation import Conversation
from caltrop_core.engines.chat import Request, Sampling
from caltrop_core.engines.config import Model
from caltrop_core.models.pinning import pin

CHAT = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
# The last two have windowed attention, and so take the general path.
FAMILIES = [
    "llama",
    "qwen2",
    "qwen3",
    "gemma",
    "olmo",
    "olmo2",
    "phi",
    "phi3",
    "gpt2",
    "gemma3_text",
    "mistral",
]


def tiny_tokenizer(*, template=CHAT, eos="<|end|>", alphabet=None):
    symbols = ["<|eos|>", "<|start|>", "<|end|>", *sorted(alphabet or pre_tokenizers.ByteLevel.alphabet())]
    core = Tokenizer(models.BPE({symbol: index for index, symbol in enumerate(symbols)}, []))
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


def tiny_model(folder, family="llama", *, template=CHAT, eos="<|end|>", alphabet=None, seed=0, **overrides):
    tokenizer = tiny_tokenizer(template=template, eos=eos, alphabet=alphabet)
    shape = {
        "hidden_size": 64,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "max_position_embeddings": 1024,
    }
    if family != "gpt2":
        shape |= {"intermediate_size": 128, "num_key_value_heads": 2, "head_dim": 16}
    if family in FAMILIES[-2:]:
        shape |= {"sliding_window": 24}
    tokens = {"eos_token_id": tokenizer.eos_token_id, "pad_token_id": None, "bos_token_id": None}
    settings = {"vocab_size": len(tokenizer), "initializer_range": 0.2} | shape | tokens | overrides
    torch.manual_seed(seed)
    AutoModelForCausalLM.from_config(AutoConfig.for_model(family, **settings)).save_pretrained(folder)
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
