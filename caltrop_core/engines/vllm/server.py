"""Runs in vLLM's own Python, so it imports nothing of ours.

Reads JSON lines: the engine's options, then jobs. Answers each with lines of JSON, and then `null`.
"""

import json
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from typing import Any

# Shorter than a block of the prefix cache, so that both passes of the adapter's check are computed alike.
_CHECK_TOKENS = 12


def _load(options: dict[str, Any]) -> Any:
    from vllm import LLM
    from vllm.platforms import current_platform

    if current_platform.is_cpu():
        # Its LoRA kernels for the CPU have no float32.
        options |= {"enforce_eager": True, "lora_dtype": "bfloat16"}
    return LLM(
        **options,
        enable_prefix_caching=True,
        max_model_len=-1,
        load_format="safetensors",
        skip_tokenizer_init=True,
        language_model_only=True,
        # The model's own generation settings are not the study's.
        generation_config="vllm",
    )


def _changes_output(llm: Any, adapter: Any, tokens: list[int]) -> bool:
    from vllm import SamplingParams

    def first_step(lora: Any) -> dict[int, float]:
        sampling = SamplingParams(max_tokens=1, temperature=0, logprobs=5, detokenize=False)
        prompt = {"prompt_token_ids": tokens[-_CHECK_TOKENS:]}
        [output] = llm.generate([prompt], sampling, lora_request=lora, use_tqdm=False)
        return {token: found.logprob for token, found in output.outputs[0].logprobs[0].items()}

    return first_step(adapter) != first_step(None)


def _result(output: Any) -> dict[str, Any]:
    written = output.outputs[0]
    result = {"index": int(output.request_id), "tokens": list(written.token_ids)}
    if written.logprobs:
        first = written.logprobs[0]
        result["ranked"] = sorted(first, key=lambda token: -first[token].logprob)
    if output.prompt_logprobs:
        # Nothing predicts the first token.
        places = zip(output.prompt_token_ids[1:], output.prompt_logprobs[1:], strict=True)
        result["scored"] = [place[token].logprob for token, place in places]
    return result


def _answer(llm: Any, job: dict[str, Any]) -> Iterator[dict[str, Any]]:
    from vllm import SamplingParams
    from vllm.lora.request import LoRARequest
    from vllm.sampling_params import RequestOutputKind

    engine, adapter = llm.llm_engine, job["adapter"] and LoRARequest(**job["adapter"], is_3d_lora_weight=True)
    if adapter and not _changes_output(llm, adapter, job["requests"][0]["tokens"]):
        yield {"idle_adapter": True}
        return
    for index, request in enumerate(job["requests"]):
        prompt = {"prompt_token_ids": request.pop("tokens")}
        sampling = SamplingParams(
            **job["sampling"], **request, detokenize=False, output_kind=RequestOutputKind.FINAL_ONLY
        )
        engine.add_request(str(index), prompt, sampling, lora_request=adapter)
    while engine.has_unfinished_requests():
        for output in engine.step():
            if output.finished:
                yield _result(output)


def _serve(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)
    replies = os.fdopen(descriptor, "w", buffering=1)
    llm = _load(json.loads(sys.stdin.readline()))
    print(json.dumps({"context": llm.llm_engine.model_config.max_model_len}), "null", sep="\n", file=replies)
    for line in sys.stdin:
        for reply in _answer(llm, json.loads(line)):
            print(json.dumps(reply), file=replies)
        print("null", file=replies)


if __name__ == "__main__":
    try:
        _serve(int(sys.argv[1]))
    except Exception:
        traceback.print_exc()
    finally:
        # Also when the parent was killed: no tensor-parallel worker may keep its card.
        sys.stderr.flush()
        os.killpg(0, signal.SIGKILL)
