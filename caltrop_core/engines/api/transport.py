"""One attempt at one request, through LiteLLM."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from caltrop_core.engines.api.completion import Completion
from caltrop_core.engines.api.faults import Fault, Unreachable
from caltrop_core.engines.api.library import load_litellm
from caltrop_core.engines.api.preflight import api_key_of
from caltrop_core.engines.chat import Request, Sampling
from caltrop_core.engines.config import Model

Send = Callable[[Request], Awaitable[Completion]]


@asynccontextmanager
async def connect(model: Model, sampling: Sampling) -> AsyncIterator[Send]:
    litellm = load_litellm()
    settings: dict[str, Any] = {"max_tokens": sampling.max_tokens, "temperature": sampling.temperature}
    if sampling.top_p != 1:
        settings["top_p"] = sampling.top_p
    key = api_key_of(model)

    async def send(request: Request) -> Completion:
        try:
            response = await litellm.acompletion(
                model=model.model,
                messages=[dict(m) for m in request.messages],
                api_base=model.api_base,
                api_key=key,
                max_retries=0,
                seed=request.seed,
                **settings,
            )
        except Exception as error:
            if "Connection error" in str(error):
                raise Unreachable(str(error)) from None
            headers = getattr(error, "litellm_response_headers", None) or {}
            raise Fault(str(error), status=getattr(error, "status_code", None), headers=headers) from None
        return Completion.model_validate(response.model_dump())

    yield send
