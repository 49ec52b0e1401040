"""One attempt at one request.

LiteLLM calls the providers. It spends seconds on its import and milliseconds on each call, though, so
a server that the user names and that speaks OpenAI's protocol gets a plain POST. There LiteLLM only
translates the settings, and only for a model that it knows.

A fault is returned and not raised, so that its text is in no later exception's chain.
"""

import copy
import json
import urllib.request
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

import aiohttp
import httpx
from yarl import URL

from caltrop_core.engines.api.address import is_on_this_machine
from caltrop_core.engines.api.completion import Outcome, outcome_of, translated
from caltrop_core.engines.api.dialect import Dialect, Settings
from caltrop_core.engines.api.faults import Fault, Unreachable
from caltrop_core.engines.api.library import load_litellm, provider_of
from caltrop_core.engines.api.preflight import api_key_of
from caltrop_core.engines.api.settings import is_posted, options_of
from caltrop_core.engines.chat import Request

MAX_RESPONSE_BYTES = 32_000_000

Send = Callable[[Request, Settings], Awaitable[Outcome]]


@asynccontextmanager
async def connect(dialect: Dialect) -> AsyncIterator[Send]:
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout()) as session:
        yield (_poster if is_posted(dialect.model) else _litellm_caller)(session, dialect)


def _poster(session: aiohttp.ClientSession, dialect: Dialect) -> Send:
    base, key = URL(dialect.model.api_base or ""), api_key_of(dialect.model)
    route = "chat/completions" if dialect.is_chat else "completions"
    url = base.with_path(f"{base.path.rstrip('/')}/{route}", keep_query=True)
    direct = is_on_this_machine(str(base)) or urllib.request.proxy_bypass(url.authority)
    post = partial(
        session.post,
        url,
        headers={"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {}),
        proxy=None if direct else urllib.request.getproxies().get(url.scheme),
        ssl=url.scheme == "http" or httpx.create_ssl_context(),
        allow_redirects=False,
    )

    async def send(request: Request, settings: Settings) -> Outcome:
        received = bytearray()
        try:
            async with post(data=json.dumps(dialect.body(request, settings)).encode()) as response:
                async for chunk in response.content.iter_any():
                    received += chunk
                    if len(received) > MAX_RESPONSE_BYTES:
                        return Fault(f"the response is over {MAX_RESPONSE_BYTES:,} bytes", status=413)
        except aiohttp.ClientError as error:
            return fault_of(error)
        text = received.decode(errors="replace")
        if response.status != 200:
            return Fault(said=text, status=response.status, headers=response.headers)
        try:
            return outcome_of(json.loads(text))
        except (ValueError, RecursionError):
            return Fault("the response is not JSON", said=text)

    return send


def _litellm_caller(session: aiohttp.ClientSession, dialect: Dialect) -> Send:
    model, litellm = dialect.model, load_litellm()
    fixed: dict[str, Any] = options_of(model) | {"model": model.model, "max_retries": 0}
    fixed |= {"api_base": model.api_base, "api_key": api_key_of(model)}
    if provider_of(model)[0] in litellm.openai_compatible_providers:
        # Some of these lose `max_retries` on the way, and then retry behind the rate limit's back.
        fixed["allowed_openai_params"] = [*fixed.get("allowed_openai_params", ()), "max_retries"]

    complete = litellm.acompletion if dialect.is_chat else litellm.atext_completion

    async def send(request: Request, settings: Settings) -> Outcome:
        original: dict[str, Any] = {}

        def note(call: dict[str, Any]) -> None:
            with suppress(KeyError, TypeError, ValueError):
                original.update(json.loads(call["original_response"]))

        arguments = copy.deepcopy(fixed) | dialect.chat(request) | settings
        try:
            response = await complete(
                **arguments, timeout=dialect.timeout(settings), shared_session=session, logger_fn=note
            )
        except Exception as error:
            within = outcome_of(original)
            return within if isinstance(within, Fault) and within.status else fault_of(error)
        body = response.model_dump(warnings=False)
        return translated(body, original) if dialect.is_chat else outcome_of(body)

    return send


def fault_of(error: Exception) -> Fault:
    """From whatever LiteLLM or an HTTP client raised."""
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
