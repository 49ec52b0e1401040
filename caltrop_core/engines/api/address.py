"""Where a model's requests go. LiteLLM takes that from the environment, unless the study gives `api_base`."""

import os
import re
import sys
from urllib.parse import urlsplit

from caltrop_core.engines.api.library import provider_of
from caltrop_core.engines.config import Model

DEFAULT_BASES = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}

# In the order in which LiteLLM reads them.
_BASE_VARIABLES = {
    "openai": ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    "anthropic": ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
}
_PLACE = r"API_BASE|BASE_URL|URL|(AGENT_)?ENDPOINT|REGION|LOCATION|PROJECT|(ACCOUNT|PROJECT|SPACE)_ID"
_USUAL_PATH = re.compile(r"|v\d(alpha|beta)?\d?|api|openai|anthropic|inference|deployments|chat|completions")
_AWS = "AWS_(DEFAULT_REGION|REGION_NAME|BEDROCK_RUNTIME_ENDPOINT)"
_IRREGULAR_PLACES = {"bedrock": _AWS, "sagemaker": _AWS, "databricks": "DATABRICKS_HOST"}
# What else a provider's variables start with, beside its name.
_PREFIXES = {
    "aiml": "aimlapi",
    "apertis": "stima",
    "bedrock": "aws",
    "cohere": "co",
    "huggingface": "hf",
    "mistral": "mistralazure",
    "openrouter": "or",
    "perplexity": "perplexityai",
    "sagemaker": "aws",
    "sap": "aicore",
    "scaleway": "scw",
    "tensormesh": "tensormeshserverless tensormeshinference",
    "together": "togetherai",
    "vispark": "visparklab",
    "volcengine": "ark",
    "watsonx": "wx wml watsonxdeployment",
}


def variables_of(provider: str, endings: str) -> dict[str, str]:
    """The variables that are set, start with a part of the provider's name, and have such an ending."""
    names = f"{re.sub('[_-]', '', provider)} {_PREFIXES.get(provider.partition('_')[0], '')}".upper()
    found = (re.fullmatch(rf"(\w\w+?)_({endings})", name) for name in os.environ if os.environ[name].strip())
    return {name[0]: os.environ[name[0]] for name in found if name and name[1].replace("_", "") in names}


def address_of(model: Model) -> list[str]:
    """A URL, or each setting that one is made from. Empty for the provider's own address."""
    if base := model.api_base or getattr(sys.modules.get("litellm"), "api_base", None):
        return [base.rstrip("/")]
    provider, _ = provider_of(model)
    if provider in _BASE_VARIABLES:
        bases = [base.rstrip("/") for base in map(os.environ.get, _BASE_VARIABLES[provider]) if base]
        return [base for base in bases[:1] if base != DEFAULT_BASES[provider]]
    irregular = _IRREGULAR_PLACES.get(provider.partition("_")[0], "")
    places = variables_of(provider, _PLACE)
    places |= {name: value for name, value in os.environ.items() if value and re.fullmatch(irregular, name)}
    if irregular == _AWS and not any("REGION" in name for name in places):
        import botocore.session

        # From the profile in AWS's own settings file.
        places |= (
            {"region": region} if (region := botocore.session.Session().get_config_variable("region")) else {}
        )
    return [places[name].rstrip("/") for name in sorted(places)]


def public_address_of(model: Model) -> str:
    """A token can be anywhere in a URL but its host, so of the path only the usual words are kept."""

    def public(setting: str) -> str:
        url = urlsplit(setting if "://" in setting else f"//{setting}")
        path = "/".join(part if _USUAL_PATH.fullmatch(part) else "***" for part in url.path.split("/"))
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{path}".removeprefix("://")

    provider, _ = provider_of(model)
    own = DEFAULT_BASES.get(provider, f"the usual address of {provider}")
    return " ".join(map(public, address_of(model))) or own


def is_on_this_machine(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
