"""As much of vLLM as greedy requests without an adapter use, on transformers."""

import sys
from types import SimpleNamespace as Fields

import torch
from transformers import AutoModelForCausalLM

for name in ("platforms", "lora", "lora.request", "sampling_params"):
    sys.modules[f"vllm.{name}"] = sys.modules[__name__]
current_platform, RequestOutputKind, LoRARequest = Fields(is_cpu=lambda: True), Fields(FINAL_ONLY=2), Fields


def SamplingParams(**settings):
    return Fields(**{"logprobs": 0, "prompt_logprobs": None, "stop_token_ids": ()} | settings)


class LLM:
    def __init__(self, model, max_logprobs=20, **_):
        self.model, self.max_logprobs = AutoModelForCausalLM.from_pretrained(model), max_logprobs
        self.llm_engine, self.model_config, self.waiting = self, Fields(max_model_len=1024), []

    def add_request(self, request_id, prompt, sampling, lora_request):
        assert sampling.logprobs <= self.max_logprobs
        self.waiting.append((request_id, prompt["prompt_token_ids"], sampling))

    def has_unfinished_requests(self):
        return bool(self.waiting)

    @torch.no_grad()
    def step(self):
        """The last request ends first."""
        request_id, prompt, sampling = self.waiting.pop()
        written, tops, scored = [], [], None
        while len(written) < sampling.max_tokens and not set(written) & set(sampling.stop_token_ids):
            rows = self.model(torch.tensor([prompt + written])).logits[0].log_softmax(-1)
            written.append(int(rows[-1].argmax()))
            tops.append(entries(rows[-1], sorted(rows[-1].topk(sampling.logprobs).indices.tolist())))
        if sampling.prompt_logprobs is not None:
            scored = [None, *(entries(row, [token]) for row, token in zip(rows, prompt[1:], strict=False))]
        outputs = [Fields(token_ids=written, logprobs=tops if sampling.logprobs else None)]
        about = {"prompt_token_ids": prompt, "prompt_logprobs": scored}
        return [Fields(request_id=request_id, finished=True, outputs=outputs, **about)]


def entries(row, tokens):
    return {token: Fields(logprob=float(row[token])) for token in tokens}
