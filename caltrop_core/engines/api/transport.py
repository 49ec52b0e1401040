"""One attempt at one request.

LiteLLM calls the providers. It spends seconds on its import and milliseconds on each call, though, so
a server that the user names and that speaks OpenAI's protocol gets a plain POST. There LiteLLM only
translates the settings, once, and only for a model that it knows.
"""

import json
import urllib.request
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

import aiohttp
import httpx
from pydantic import ValidationError
from yarl import URL

from caltrop_core.engines.api.address import is_on_this_machine
from caltrop_core.engines.api.completion import Completion
from caltrop_core.engines.api.faults import Fault, Unreachable
from caltrop_core.engines.api.library import OPENAI_PROTOCOL, listing_of, load_litellm, provider_of
from caltrop_core.engines.api.preflight import api_key_of
from caltrop_core.engines.chat import Request, Sampling
from caltrop_core.engines.config import Model
from caltrop_core.errors import InputError

MAX_RESPONSE_BYTES = 32_000_000
# Some providers take only a signed 32-bit seed.
SEEDS = 2**31

Send = Callable[[Request], Awaitable[Completion]]
Call = Callable[[dict[str, Any]], Awaitable[Completion]]


@asynccontextmanager
async def connect(model: Model, sampling: Sampling) -> AsyncIterator[Send]:
    """Yields a function that sends a request once, and raises `Fault` unless a completion comes back."""
    provider, name = provider_of(model)
    settings: dict[str, Any] = {"max_tokens": sampling.max_tokens, "temperature": sampling.temperature}
    if sampling.top_p != 1:
        settings["top_p"] = sampling.top_p

    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout()) as session:
        if model.api_base and provider in OPENAI_PROTOCOL:
            call, seeded = _poster(session, model, model.api_base), True
            fixed = {"model": name} | (
                _translated(model, settings) if listing_of(provider, name) else settings
            )
        else:
            call, litellm = _call_litellm, load_litellm()
            seeded = "seed" in (litellm.get_supported_openai_params(name, provider) or ())
            # Refuses unsupported settings once, here, instead of in every request.
            _translated(model, settings)
            fixed = settings | {
                "model": model.model,
                "api_base": model.api_base,
                "api_key": api_key_of(model),
                "timeout": model.timeout,
                "max_retries": 0,
                "shared_session": session,
            }
            if provider in litellm.openai_compatible_providers:
                # Some of these lose `max_retries` on the way, and then retry behind the rate limit's back.
                fixed["allowed_openai_params"] = ["max_retries"]

        async def send(request: Request) -> Completion:
            seed = {"seed": request.seed % SEEDS} if seeded else {}
            # Copied, because LiteLLM edits messages in place.
            return await call(
                {"messages": [dict(message) for message in request.conversation.messages], **fixed, **seed}
            )

        yield send


def _translated(model: Model, settings: dict[str, Any]) -> dict[str, Any]:
    litellm = load_litellm()
    provider, name = provider_of(model)
    try:
        mapped = litellm.get_optional_params(model=name, custom_llm_provider=provider, **settings)
    except litellm.UnsupportedParamsError:
        given = ", ".join(f"{setting} {value:g}" for setting, value in settings.items())
        raise InputError(
            f"{model.model} does not accept these settings: {given}. "
            "Reasoning models often need `temperature: 1` and `top_p: 1`."
        ) from None
    return {parameter: value for parameter, value in mapped.items() if parameter != "extra_body"}


def _poster(session: aiohttp.ClientSession, model: Model, api_base: str) -> Call:
    base = URL(api_base)
    url = base.with_path(f"{base.path.rstrip('/')}/chat/completions", keep_query=True)
    key = api_key_of(model)
    direct = is_on_this_machine(api_base) or urllib.request.proxy_bypass(url.authority)
    post = partial(
        session.post,
        url,
        headers={"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {}),
        proxy=None if direct else urllib.request.getproxies().get(url.scheme),
        ssl=url.scheme == "http" or httpx.create_ssl_context(),
        allow_redirects=False,
    )

    async def call(body: dict[str, Any]) -> Completion:
        received = bytearray()
        try:
            async with post(data=json.dumps(body).encode()) as response:
                async for chunk in response.content.iter_any():
                    received += chunk
                    if len(received) > MAX_RESPONSE_BYTES:
                        raise Fault(f"the response is over {MAX_RESPONSE_BYTES:,} bytes", status=413)
        except aiohttp.ClientError as error:
            raise _fault(error) from None
        text = received.decode(errors="replace")
        if response.status != 200:
            raise Fault(said=text, status=response.status, headers=response.headers)
        try:
            return Completion.model_validate(json.loads(text))
        except (ValueError, RecursionError):
            raise Fault("the response is not a chat completion", said=text) from None

    return call


async def _call_litellm(arguments: dict[str, Any]) -> Completion:
    received: dict[str, Any] = {}

    def note(call: dict[str, Any]) -> None:
        with suppress(KeyError, TypeError, ValueError):
            received.update(json.loads(call["original_response"]))

    try:
        response = await load_litellm().acompletion(**arguments, logger_fn=note)
    except Exception as error:
        raise _fault(error) from None
    try:
        return Completion.translated(response.model_dump(warnings=False), received)
    except ValidationError:
        raise Fault("the response is not a chat completion") from None


def _fault(error: Exception) -> Fault:
    chain: list[BaseException] = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    for link in chain:
        if isinstance(link, aiohttp.ClientConnectorError):
            return Unreachable(f"cannot connect to {link.host}:{link.port}: {link.os_error}")
        # Raised by either of the HTTP clients under LiteLLM, whose own error leaves out the error code.
        if type(link).__name__ == "HTTPStatusError":
            response = vars(link)["response"]
            return Fault(said=response.text, status=response.status_code, headers=response.headers)
    status = getattr(error, "status_code", None) or 0
    headers = getattr(error, "litellm_response_headers", None) or {}
    # LiteLLM calls anything that it does not understand a 500.
    text = str(error).partition("\nTraceback")[0] or type(error).__name__
    return Fault(said=text, status=status if 400 <= status < 500 else None, headers=headers)
