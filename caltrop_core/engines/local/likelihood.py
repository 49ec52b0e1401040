"""How likely a local model finds a given text."""

from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache

from caltrop_core.conversation import Conversation
from caltrop_core.engines.local.int8 import exactly, is_quantised
from caltrop_core.models.renderer import Renderer


@torch.no_grad()
def log_probabilities(model: Any, before: list[int], scored: list[int]) -> Tensor:
    """Over the vocabulary, at each scored token. As in a real batch, the opening is computed exactly."""
    tokens = torch.tensor([before + scored[:-1]], device=model.device)
    if is_quantised(model):
        cached = {"cache": DynamicCache(config=model.config), "use_cache": True}
        with exactly(model):
            logits = [model(tokens[:, :1], **cached).logits[0]]
        logits += [model(tokens[:, 1:], **cached).logits[0]] if tokens.shape[1] > 1 else []
    else:
        logits = [model(input_ids=tokens, use_cache=False).logits[0]]
    return torch.log_softmax(torch.cat(logits)[-len(scored) :].float(), dim=-1).cpu()


def surprisals(
    model: Any, renderer: Renderer, prompt: str | None, text: str, context: int | None
) -> tuple[list[int], list[float]]:
    """Where each token ends, and its surprisal. Tokens past the model's context are left out."""
    before = [renderer.opener] if prompt is None else renderer.before_answer(Conversation.of(prompt))
    room = max(0, context - len(before)) if context else None
    tokens, ends = (part[:room] for part in renderer.located(text))
    if not tokens:
        return [], []
    return ends, (-log_probabilities(model, before, tokens)[range(len(tokens)), tokens]).tolist()
