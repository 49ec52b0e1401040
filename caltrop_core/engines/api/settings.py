"""What is known of a model's settings before it is asked, from LiteLLM's data."""

import re
from dataclasses import asdict
from typing import Any

from caltrop_core.engines.api.library import OPENAI_PROTOCOL, listing_of, load_litellm, provider_of
from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.config import Model
from caltrop_core.errors import InputError

# They choose the model, the messages, the address or the credentials, or are set elsewhere.
_RESERVED = re.compile(
    r"models?|messages|prompt|input|contents|system(_?instruction)?|tools|functions|fallbacks|route|n|stream\w*"
    r"|seed|temperature|top_p|max_(completion_|output_)?tokens|organization|deployment_id|engine|custom_llm_provider"
    r"|(api|aws|azure|vertex)_\w+|\w*(base_url|headers|_query)",
    re.IGNORECASE,
)


def named(model: Model) -> tuple[str, str]:
    """The provider whose form a request takes, and its name for the model."""
    return (
        provider_of(model) if model.kind.names_provider else ("openai", model.model.removeprefix("openai/"))
    )


def is_posted(model: Model) -> bool:
    """Whether its server gets a plain POST, and not LiteLLM's call."""
    return not model.kind.names_provider or bool(model.api_base and named(model)[0] in OPENAI_PROTOCOL)


def goes_untranslated(model: Model) -> bool:
    return is_posted(model) and not listing_of(*named(model))


def check_options(model: Model) -> None:
    if not isinstance(extra := model.options.get("extra_body", {}), dict):
        raise InputError(f"The option extra_body of {model.model} must hold settings.")
    litellms = [] if is_posted(model) or not model.options else load_litellm().types.utils.all_litellm_params
    for name in (*model.options, *extra):
        if _RESERVED.fullmatch(name) or (name in litellms and name not in extra):
            raise InputError(
                f"The `options` of {model.model} cannot set {name}. They are for the provider's further "
                "settings, such as reasoning_effort."
            )


def options_of(model: Model) -> dict[str, Any]:
    """As LiteLLM takes them. For a model that it does not know, the server decides."""
    if not model.options or listing_of(*named(model)):
        return dict(model.options)
    return model.options | {"allowed_openai_params": [n for n in model.options if not supports(model, n)]}


def supports(model: Model, setting: str) -> bool:
    provider, name = named(model)
    return setting in (load_litellm().get_supported_openai_params(name, provider) or ())


def in_providers_words(model: Model, settings: dict[str, Any]) -> dict[str, Any] | None:
    """The settings and options as they stand in a request's body; None if the model refuses them."""
    words: dict[str, Any] = settings | model.options
    if not goes_untranslated(model):
        litellm, (provider, name) = load_litellm(), named(model)
        try:
            words = litellm.get_optional_params(
                name, custom_llm_provider=provider, **settings, **options_of(model)
            )
        except litellm.BadRequestError:
            return None
    words.pop("stream", None)
    extra = words.pop("extra_body", None) or {}
    return words | extra


def accepted(model: Model, sampling: Sampling) -> dict[str, Any]:
    """The sampling settings, less those that the model is known to refuse."""
    check_options(model)
    for refused in ((), ("top_p",), ("temperature",), ("temperature", "top_p")):
        settings = {name: value for name, value in asdict(sampling).items() if name not in refused}
        if in_providers_words(model, without_defaults(settings)) is not None:
            return settings
    raise InputError(f"{model.model} does not accept these `options`: {', '.join(model.options) or 'none'}.")


def without_defaults(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if (name, value) != ("top_p", 1)}


def known_to_reason(model: Model) -> bool:
    """Whether it does so as it is asked. Many that can, do only when told to."""
    match model.options:
        case {"reasoning_effort": "none" | "disable"} | {"thinking": {"type": "disabled"}}:
            return False
        case {"reasoning_effort": str()} | {"thinking": dict()}:
            return True
    listed = listing_of(*named(model))
    if "claude" in model.model:
        return bool(listed.get("thinking_always_on") or listed.get("thinking_on_by_default"))
    return bool(listed.get("supports_reasoning")) and listed.get("default_reasoning_effort") != "none"


def limit_with_reasoning(model: Model, sampling: Sampling) -> int:
    wanted = sampling.max_tokens + model.reasoning_tokens
    return max(sampling.max_tokens, min(wanted, listing_of(*named(model)).get("max_output_tokens") or wanted))
