"""llama.cpp, built for this CPU: all prompts in one batch, with the common prefix read once."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import gguf
import llama_cpp as llama
import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
import numpy as np
from safetensors.numpy import load_file


def convert(folder: Path, out: Path, *, int8: bool) -> None:
    """A SmolLM2 folder as GGUF, in Q8_0 or float32."""
    config = json.loads((folder / "config.json").read_text())
    vocabulary = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]
    heads, groups = config["num_attention_heads"], config["num_key_value_heads"]
    writer = gguf.GGUFWriter(out, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(groups)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(folder / "model.safetensors").items():
        weight, kind = tensor.astype(np.float32), None
        if count := {"q_proj": heads, "k_proj": groups}.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring pairs, and transformers the two halves.
            weight = weight.reshape(count, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
        if int8 and weight.ndim == 2:
            kind = gguf.GGMLQuantizationType.Q8_0
            weight = gguf.quantize(weight, kind)
        writer.add_tensor(
            names.get_name(name, try_suffixes=(".weight",)), np.ascontiguousarray(weight), raw_dtype=kind
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def decode(entries):
    """Runs (sequence, position, token, wanted) rows. Returns the likeliest token after the wanted."""
    for index, (sequence, position, token, wanted) in enumerate(entries):
        batch.token[index], batch.pos[index], batch.logits[index] = token, position, wanted
        batch.n_seq_id[index], batch.seq_id[index][0] = 1, sequence
    batch.n_tokens = len(entries)
    if llama.llama_decode(context, batch):
        sys.exit("llama_decode failed")
    return {
        entry[0]: int(np.ctypeslib.as_array(llama.llama_get_logits_ith(context, index), (words,)).argmax())
        for index, entry in enumerate(entries)
        if entry[3]
    }


job = json.loads(Path(sys.argv[1]).read_text())
prompts = job["prompts"]
quiet = llama.llama_log_callback(lambda *_: None)
llama.llama_log_set(quiet, None)
llama.llama_backend_init()
with tempfile.TemporaryDirectory() as scratch:
    convert(Path(job["model"]), weights := Path(scratch, "model.gguf"), int8=job["precision"] == "int8")
    model = llama.llama_model_load_from_file(bytes(weights), llama.llama_model_default_params())
vocabulary = llama.llama_model_get_vocab(model)
words, stop = llama.llama_vocab_n_tokens(vocabulary), llama.llama_vocab_eos(vocabulary)
settings = llama.llama_context_default_params()
settings.n_seq_max = len(prompts)
settings.n_ctx = settings.n_batch = len(prompts) * (max(map(len, prompts)) + job["max_tokens"])
settings.n_threads = settings.n_threads_batch = len(os.sched_getaffinity(0))
settings.kv_unified, settings.flash_attn_type = True, llama.LLAMA_FLASH_ATTN_TYPE_ENABLED
context = llama.llama_init_from_model(model, settings)
batch, memory = llama.llama_batch_init(settings.n_batch, 0, 1), llama.llama_get_memory(context)

start = time.perf_counter()
shared = os.path.commonprefix([prompt[:-1] for prompt in prompts])  # noqa: RUF071
decode([(0, position, token, False) for position, token in enumerate(shared)])
for sequence in range(1, len(prompts)):
    llama.llama_memory_seq_cp(memory, 0, sequence, -1, -1)
entries = [
    (sequence, position, prompt[position], position == len(prompt) - 1)
    for sequence, prompt in enumerate(prompts)
    for position in range(len(shared), len(prompt))
]
replies = [[] for _ in prompts]
while entries:
    chosen, entries = decode(entries), []
    for sequence, token in chosen.items():
        if token != stop:
            replies[sequence].append(token)
            if len(replies[sequence]) < job["max_tokens"]:
                entries.append((sequence, len(prompts[sequence]) + len(replies[sequence]) - 1, token, True))
print(json.dumps({"seconds": time.perf_counter() - start, "replies": replies}))
