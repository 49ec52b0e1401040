"""What can be known about an API model without sending a request."""

import os
from urllib.parse import urlsplit

from caltrop_core.engines.api.library import load_litellm
from caltrop_core.engines.config import Model, Price
from caltrop_core.errors import InputError
from caltrop_core.settings import unknown

# Clients insist on some key, and the provider's own must not go to a server that did not ask for it.
NO_KEY = "no-key"


def check_api_model(model: Model) -> None:
    """Raises `InputError` for a malformed address, an unknown provider or a missing key."""
    if model.api_base is not None and not _is_http_url(model.api_base):
        raise InputError(f"The api_base of {model.model} must be a URL such as http://127.0.0.1:8000/v1.")
    provider_of(model)
    if api_key_of(model) is None:
        found = load_litellm().validate_environment(model.model)
        if missing := found["missing_keys"]:
            raise InputError(
                f"{model.model} needs the environment variable {' and '.join(missing)}. "
                "Set it, or name the variable that holds your key in `api_key_env`."
            )


def provider_of(model: Model) -> tuple[str, str]:
    """LiteLLM's name for the provider, and the provider's name for the model."""
    litellm = load_litellm()
    providers = [provider.value for provider in litellm.LlmProviders]
    prefix, slash, name = model.model.partition("/")
    if slash and prefix in providers:
        return prefix, name
    try:
        name, provider, _, _ = litellm.get_llm_provider(model.model)
    except litellm.BadRequestError:
        cause = unknown("provider", prefix, providers) if slash else ""
        raise InputError(
            f"'{model.model}' names no known provider. {cause if 'did you mean' in cause else ''}".strip()
            + f" Write PROVIDER/MODEL; for an OpenAI-compatible server, openai/{model.model} with `api_base`."
        ) from None
    return provider, name


def api_key_of(model: Model) -> str | None:
    """The key to send. None leaves it to LiteLLM, which reads the provider's usual variables."""
    if model.api_key_env is None:
        return NO_KEY if model.api_base and provider_of(model)[0] == "openai" else None
    key = os.environ.get(model.api_key_env, "").strip()
    if not key:
        raise InputError(
            f"{model.model} needs a key in the environment variable {model.api_key_env}. Set it."
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"The key in {model.api_key_env} holds a character that no key has. Copy it again.")
    return key


def price_of(model: Model) -> Price | None:
    """The study's own price, else the one in LiteLLM's bundled list, else None."""
    if model.price is not None:
        return model.price
    provider, name = provider_of(model)
    prices = load_litellm().model_cost
    listed = prices.get(f"{provider}/{name}") or prices.get(name) or {}
    costs = listed.get("input_cost_per_token"), listed.get("output_cost_per_token")
    # The list holds zeros for prices that it does not know, and one name can belong to several providers.
    if None in costs or not any(costs) or not listed["litellm_provider"].startswith(provider):
        return None
    return Price(input=listed["input_cost_per_token"] * 1e6, output=listed["output_cost_per_token"] * 1e6)


def _is_http_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
