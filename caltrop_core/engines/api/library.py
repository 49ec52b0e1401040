"""LiteLLM, imported on first use and silenced."""

import logging
import os
from functools import cache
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
