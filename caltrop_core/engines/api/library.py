"""LiteLLM, silenced, and imported only when needed, because that takes seconds."""

import json
import logging
import os
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any


@cache
def load_litellm() -> Any:
    # In its default mode, importing it loads a stray `.env` file into the environment.
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    # Its log lines quote providers' errors, which can quote the key.
    logging.getLogger("LiteLLM").disabled = True
    import litellm

    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    # A setting that a model refuses must be an error, since dropping it would change the result.
    litellm.drop_params = False
    return litellm


def listing_of(provider: str, name: str) -> dict[str, Any]:
    """A model's entry in the list that LiteLLM ships; empty if it has none."""
    entry = _listings().get(f"{provider}/{name}") or _listings().get(name) or {}
    # One name can belong to several providers.
    return entry if provider in entry.get("litellm_provider", "") else {}


@cache
def _listings() -> Any:
    path = distribution("litellm").locate_file("litellm/model_prices_and_context_window_backup.json")
    return json.loads(Path(str(path)).read_bytes())
