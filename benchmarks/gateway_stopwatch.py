"""Loaded by the proxy that `benchmarks.gateway` starts: the real hook, with a clock on every way into it."""

import inspect
import time
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any

from litellm.proxy._types import UserAPIKeyAuth
from litellm.proxy.proxy_server import app
from starlette.responses import JSONResponse

from caltrop_core.gateway.litellm_logger import PlantingLogger
from caltrop_core.gateway.planter import Planter

# For each request: the seconds that its customer waits for, and those spent on logs once the reply has gone.
ACCOUNTS = ("added", "added_cpu", "after_reply", "after_reply_cpu")
requests: list[dict[str, float]] = []
current: ContextVar[dict[str, float] | None] = ContextVar("stopwatch", default=None)


def timed(call: Callable[..., Any], account: str = "added", sign: int = 1) -> Callable[..., Any]:
    def add(start: tuple[float, float]) -> None:
        if spent := current.get():
            spent[account] += sign * (time.perf_counter() - start[0])
            spent[f"{account}_cpu"] += sign * (time.thread_time() - start[1])

    @wraps(call)
    def plainly(*args: Any, **options: Any) -> Any:
        start = time.perf_counter(), time.thread_time()
        result = call(*args, **options)
        add(start)
        return result

    @wraps(call)
    async def awaited(*args: Any, **options: Any) -> Any:
        start = time.perf_counter(), time.thread_time()
        result = await call(*args, **options)
        add(start)
        return result

    return awaited if inspect.iscoroutinefunction(call) else plainly


for name in (
    "async_pre_call_hook",
    "async_pre_call_deployment_hook",
    "log_pre_api_call",
    "log_post_api_call",
):
    setattr(PlantingLogger, name, timed(getattr(PlantingLogger, name)))
setattr(PlantingLogger, "logging_hook", timed(PlantingLogger.logging_hook, "after_reply"))  # noqa: B010
hook, stack = PlantingLogger(Planter.from_file()), app.middleware_stack


async def proxy(scope: Any, receive: Any, hiding: Any) -> None:
    """The proxy's own time is taken off, all but what it spends in our `send`."""

    async def send(message: Any) -> None:
        await hiding(message)

    await stack(scope, receive, timed(send))


wrapped = timed(hook.around(timed(proxy, sign=-1)))


async def outermost(scope: Any, receive: Any, send: Any) -> None:
    async def to_the_customer(message: Any) -> None:
        await send(message)

    if scope["path"] == "/stopwatch":
        report = {account: [spent[account] for spent in requests] for account in ACCOUNTS}
        return await JSONResponse(report)(scope, receive, send)
    requests.append(dict.fromkeys(ACCOUNTS, 0.0))
    current.set(requests[-1])
    return await wrapped(scope, receive, timed(to_the_customer, sign=-1))


app.middleware_stack = outermost


async def authenticate(request: Any, api_key: str) -> UserAPIKeyAuth:
    return UserAPIKeyAuth(api_key=api_key, team_id=api_key.removeprefix("sk-"))
