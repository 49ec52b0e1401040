"""LiteLLM, silenced, and imported only when needed, because that takes seconds."""

import difflib
import json
import logging
import os
import warnings
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from caltrop_core.engines.config import Model
from caltrop_core.errors import InputError

# With an `api_base`, these providers stand for any server that speaks OpenAI's protocol.
OPENAI_PROTOCOL = ("openai", "hosted_vllm")


@cache
def load_litellm() -> Any:
    # In its default mode, importing it loads a stray `.env` file into the environment.
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    # Its log lines quote providers' errors, which can quote the key.
    logging.getLogger("LiteLLM").disabled = True
    warnings.filterwarnings("ignore", ".*`ReadOnly` qualifier")
    import litellm

    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    # A setting that a model refuses must be an error, since dropping it would change the result.
    litellm.drop_params = False
    return litellm


def provider_of(model: Model) -> tuple[str, str]:
    """LiteLLM's name for the provider, and the provider's name for the model."""
    prefix, slash, name = model.model.partition("/")
    if name and prefix in OPENAI_PROTOCOL:
        return prefix, name
    litellm = load_litellm()
    providers = [provider.value for provider in litellm.LlmProviders]
    if name and prefix in providers:
        return prefix, name
    try:
        name, provider, _, _ = litellm.get_llm_provider(model.model)
    except litellm.BadRequestError:
        close = difflib.get_close_matches(prefix.lower(), providers, n=1, cutoff=0.8)
        guess = f"; did you mean '{close[0]}/{name}'?" if slash and close else "."
        raise InputError(
            f"'{model.model}' names no known provider{guess} Write PROVIDER/MODEL, "
            "which for any OpenAI-compatible server is openai/MODEL with `api_base`."
        ) from None
    return provider, name


def listing_of(provider: str, name: str) -> dict[str, Any]:
    """A model's entry in the list that LiteLLM ships; empty if it has none."""
    entry = _listings().get(f"{provider}/{name}") or _listings().get(name) or {}
    # One name can belong to several providers.
    return entry if provider in entry.get("litellm_provider", "") else {}


@cache
def _listings() -> Any:
    path = distribution("litellm").locate_file("litellm/model_prices_and_context_window_backup.json")
    return json.loads(Path(str(path)).read_bytes())
