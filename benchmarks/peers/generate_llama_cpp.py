"""llama.cpp's server, with every prompt in a slot of its own and the common prefix read once."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

import gguf
import numpy as np
from safetensors.torch import load_file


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
        weight, kind = tensor.float().numpy(), None
        if count := {"q_proj": heads, "k_proj": groups}.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring pairs, and transformers the two halves.
            weight = weight.reshape(count, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
        if int8 and weight.ndim == 2:
            kind = gguf.GGMLQuantizationType.Q8_0
            weight = gguf.quantize(weight, kind)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), np.ascontiguousarray(weight), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def call(path: str, body: object = None) -> object:
    request = urllib.request.Request(f"http://127.0.0.1:{port}/{path}", body and json.dumps(body).encode())
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)


job = json.loads(Path(sys.argv[1]).read_text())
prompts = job["prompts"]
with socket.create_server(("127.0.0.1", 0)) as free:
    port = free.getsockname()[1]
with tempfile.TemporaryDirectory() as scratch:
    convert(Path(job["model"]), weights := Path(scratch, "model.gguf"), int8=job["precision"] == "int8")
    context = len(prompts) * (max(map(len, prompts)) + job["max_tokens"] + 8)
    options = f"--port {port} -t {len(os.sched_getaffinity(0))} -np {len(prompts)} -c {context} --cache-ram 0 --slot-save-path {scratch}"
    extra = os.environ.get("LLAMA_OPTIONS", "").split()
    server = subprocess.Popen([sys.argv[2], "-m", weights, *options.split(), *extra], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while server.poll() is None:
            try:
                call("health")
                break
            except urllib.error.URLError:
                time.sleep(0.2)
        start = time.perf_counter()
        call("completion", {"prompt": os.path.commonprefix(prompts), "n_predict": 0, "id_slot": 0})  # noqa: RUF071
        call("slots/0?action=save", {"filename": "prefix"})
        for slot in range(1, len(prompts)):
            call(f"slots/{slot}?action=restore", {"filename": "prefix"})
        settings = {"n_predict": job["max_tokens"], "samplers": ["top_k"], "top_k": 1, "return_tokens": True}
        results = call("completion", {"prompt": prompts, **settings})
        seconds = time.perf_counter() - start
    finally:
        server.kill()
replies = [result["tokens"][: -1 if result["stop_type"] == "eos" else None] for result in results]
print(json.dumps({"seconds": seconds, "replies": replies, "read": sum(r["timings"]["prompt_n"] for r in results)}))
