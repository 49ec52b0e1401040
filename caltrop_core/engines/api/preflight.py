"""What can be known about an API model without sending a request."""

import difflib
import os
from urllib.parse import urlsplit

from caltrop_core.engines.api.library import listing_of, load_litellm
from caltrop_core.engines.config import Model, Price
from caltrop_core.errors import InputError

# Clients insist on some key, even for a server that wants none.
NO_KEY = "no-key"
# With an `api_base`, these providers stand for any server that speaks OpenAI's protocol.
OPENAI_PROTOCOL = ("openai", "hosted_vllm")


def check_api_model(model: Model) -> None:
    """Raises `InputError` for a malformed address, an unknown provider or a missing key."""
    if model.api_base is not None and not _is_http_url(model.api_base):
        raise InputError(
            f"The api_base of {model.model} must be a URL such as http://127.0.0.1:8000/v1, "
            "with no user or password in it."
        )
    provider_of(model)
    api_key_of(model)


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


def api_key_of(model: Model) -> str | None:
    """The key to send. None leaves it to LiteLLM, which reads the provider's usual variables."""
    if model.api_key_env is not None:
        return _key_in(model.api_key_env, model)
    provider, _ = provider_of(model)
    local = model.api_base is not None and is_on_this_machine(model.api_base)
    if provider == "openai":
        if model.api_base is None or urlsplit(model.api_base).hostname == "api.openai.com":
            return _key_in("OPENAI_API_KEY", model)
        # Someone else's server, such as a suspect's, gets this key only if `api_key_env` names it.
        return _key_in("OPENAI_API_KEY", model) if local and os.environ.get("OPENAI_API_KEY") else NO_KEY
    if provider == "hosted_vllm":
        if model.api_base is None:
            raise InputError(f"{model.model} needs `api_base`, the address of the server.")
        return _key_in("HOSTED_VLLM_API_KEY", model) if os.environ.get("HOSTED_VLLM_API_KEY") else NO_KEY
    found = load_litellm().validate_environment(model.model)
    # Addresses and API versions have defaults.
    missing = [name for name in found["missing_keys"] if not name.endswith(("_API_BASE", "_API_VERSION"))]
    if found["keys_in_environment"] or all(name in os.environ for name in missing):
        return None
    if local:
        return NO_KEY
    raise InputError(
        f"{model.model} needs {', '.join(missing)} in the environment. "
        "Set it, or name the variable that holds your key in `api_key_env`."
    )


def price_of(model: Model) -> Price | None:
    """The study's own price, else the one in LiteLLM's bundled list, else None."""
    if model.price is not None:
        return model.price
    listed = listing_of(*provider_of(model))
    costs = listed.get("input_cost_per_token"), listed.get("output_cost_per_token")
    # The list holds zeros for prices that it does not know.
    if None in costs or not any(costs):
        return None
    return Price(input=listed["input_cost_per_token"] * 1e6, output=listed["output_cost_per_token"] * 1e6)


def is_on_this_machine(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def _key_in(variable: str, model: Model) -> str:
    key = os.environ.get(variable, "").strip()
    if not key:
        raise InputError(f"{model.model} needs a key in the environment variable {variable}. Set it.")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"The key in {variable} holds a character that no key has. Copy it again.")
    return key


def _is_http_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        return (
            url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0 and "@" not in url.netloc
        )
    except ValueError:
        return False
