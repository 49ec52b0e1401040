"""What can be known about an API model without sending a request."""

import os
import re
from urllib.parse import parse_qsl, urlsplit

from caltrop_core.engines.api.address import DEFAULT_BASES, address_of, is_on_this_machine, variables_of
from caltrop_core.engines.api.library import listing_of, load_litellm, provider_of
from caltrop_core.engines.api.settings import check_options
from caltrop_core.engines.config import Model, Price
from caltrop_core.errors import InputError, MissingCredentialsError

# Clients insist on some key, even for a server that wants none.
NO_KEY = "no-key"
_SECRET = r"API_?KEY|(API_|AUTH_|AD_|SESSION_|BEARER_)?TOKEN(_BEDROCK)?|SECRET_(ACCESS_)?KEY|CREDENTIALS|JWT"
# They sign in by themselves.
_WITHOUT_KEYS = ("github_copilot", "chatgpt")


def check_api_model(model: Model) -> None:
    """Raises `InputError` for a malformed address, an unknown provider or a missing key."""
    if model.api_base is not None and not _is_http_url(model.api_base):
        raise InputError(
            f"The api_base of {model.model} must be a URL such as http://127.0.0.1:8000/v1, "
            "with no user or password in it."
        )
    if provider_of(model)[0] not in DEFAULT_BASES and model.batch:
        raise InputError(f"{model.model} has no batch API that Caltrop knows. Leave `batch` out.")
    check_options(model)
    api_key_of(model)


def api_key_of(model: Model) -> str | None:
    """The key to send. None leaves it to LiteLLM, which reads the provider's usual variables."""
    if model.api_key_env is not None:
        return _key_in(model.api_key_env, model)
    provider, _ = provider_of(model)
    address = address_of(model)
    local = bool(address) and all(map(is_on_this_machine, address))
    if provider == "openai":
        if not address or urlsplit(address[0]).hostname == "api.openai.com":
            return _key_in("OPENAI_API_KEY", model)
        # Someone else's server, such as a suspect's, gets this key only if `api_key_env` names it.
        return _key_in("OPENAI_API_KEY", model) if local and os.environ.get("OPENAI_API_KEY") else NO_KEY
    if provider == "hosted_vllm":
        if not address:
            raise InputError(f"{model.model} needs `api_base`, the address of the server.")
        return _key_in("HOSTED_VLLM_API_KEY", model) if os.environ.get("HOSTED_VLLM_API_KEY") else NO_KEY
    found = load_litellm().validate_environment(model.model)
    # Addresses and API versions have defaults.
    missing = [name for name in found["missing_keys"] if not name.endswith(("_API_BASE", "_API_VERSION"))]
    if found["keys_in_environment"] or all(name in os.environ for name in missing):
        return NO_KEY if address and not local and _falls_back_on_openai_key(provider) else None
    if local:
        return NO_KEY
    raise MissingCredentialsError(
        f"{model.model} needs {', '.join(missing)} in the environment. "
        "Set it, or name the variable that holds your key in `api_key_env`."
    )


def _falls_back_on_openai_key(provider: str) -> bool:
    """LiteLLM does, where a provider that speaks OpenAI's protocol has no key of its own."""
    compatible = "openai" in provider or provider in load_litellm().openai_compatible_providers
    own = variables_of(provider, _SECRET).keys() - {"OPENAI_API_KEY"}
    return compatible and not own and provider not in _WITHOUT_KEYS


def credentials_of(model: Model) -> set[str]:
    """All that a server may be sent as proof of who asks."""
    provider, _ = provider_of(model)
    found = variables_of(provider, _SECRET)
    found |= variables_of("google palm", "API_KEY") if provider == "gemini" else {}
    keys = [key] if (key := api_key_of(model)) else [value.strip() for value in found.values()]
    query = [pair for url in address_of(model) for pair in parse_qsl(urlsplit(url).query)]
    keys += [value for name, value in query if re.search("key|token|secret|sig|code|auth|pass", name, re.I)]
    return set(keys) - {NO_KEY}


def price_of(model: Model) -> Price | None:
    """The study's own price, else the one in LiteLLM's bundled list, else None."""
    if model.price is not None:
        return model.price
    listed = listing_of(*provider_of(model))
    costs = listed.get("input_cost_per_token"), listed.get("output_cost_per_token")
    # The list holds zeros for prices that it does not know.
    if None in costs or not any(costs):
        return None
    cached = listed.get("cache_read_input_token_cost") or listed.get("input_cost_per_token_cache_hit")
    return Price(
        input=listed["input_cost_per_token"] * 1e6,
        output=listed["output_cost_per_token"] * 1e6,
        cached_input=cached * 1e6 if cached else None,
    )


def _key_in(variable: str, model: Model) -> str:
    key = os.environ.get(variable, "").strip()
    if not key:
        raise MissingCredentialsError(
            f"{model.model} needs a key in the environment variable {variable}. Set it."
        )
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
