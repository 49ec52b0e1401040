"""vLLM's offline engine on the CPU, with prefix caching."""

import json
import os
import sys
import time
from pathlib import Path

os.environ |= {
    "VLLM_CPU_KVCACHE_SPACE": "2",
    "VLLM_CPU_NUM_OF_RESERVED_CPU": "0",
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_LOGGING_LEVEL": "ERROR",
}

if __name__ == "__main__":
    from vllm import LLM, SamplingParams

    job = json.loads(Path(sys.argv[1]).read_text())
    llm = LLM(
        job["model"],
        dtype="float32",
        enforce_eager=True,
        enable_prefix_caching=True,
        max_model_len=1024,
        block_size=32,
    )
    llm.generate([{"prompt_token_ids": [5, 6, 7]}], SamplingParams(max_tokens=2), use_tqdm=False)
    prompts = [{"prompt_token_ids": prompt} for prompt in job["prompts"]]
    start = time.perf_counter()
    outputs = llm.generate(
        prompts, SamplingParams(temperature=0, max_tokens=job["max_tokens"]), use_tqdm=False
    )
    seconds = time.perf_counter() - start
    stop = llm.get_tokenizer().eos_token_id
    replies = [[token for token in output.outputs[0].token_ids if token != stop] for output in outputs]
    print(json.dumps({"seconds": seconds, "replies": replies}))
