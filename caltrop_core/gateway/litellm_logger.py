"""A LiteLLM callback that plants the mark."""

import json
import os
import re
import sys
import time
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from caltrop_core.gateway.apis import APIS, Body, api_at
from caltrop_core.gateway.echo import Echo
from caltrop_core.gateway.litellm_logs import DiscreetLogger
from caltrop_core.gateway.middleware import STORED_RESPONSE, MarkedSocket
from caltrop_core.gateway.planter import Planter, Planting
from caltrop_core.gateway.replies import App, HidingSend, Receive, Scope, Send

_APIS = {
    "acompletion": "chat",
    "completion": "chat",
    "atext_completion": "completions",
    "aresponses": "responses",
    "anthropic_messages": "messages",
    "aanthropic_messages": "messages",
    "agenerate_content": "gemini",
    "agenerate_content_stream": "gemini",
}
# Where a body that the proxy does not read stands in the call.
_PASSED_THROUGH = {"allm_passthrough_route": "json"}
_FIELDS = {field for api in APIS.values() for field in api.fields}


@dataclass
class _Request:
    """One request of a customer. The proxy may translate it, retry it and fall back, in a call each."""

    path: str = ""
    socket: MarkedSocket | None = None
    caller: Any = None
    # Of its first call.
    api: str | None = None
    planting: Planting | None = None
    outcome: str | None = None

    def echo(self) -> Echo | None:
        if self.socket:
            return self.socket.echo
        return (self.planting and self.planting.echo) or (
            Echo() if STORED_RESPONSE.search(self.path) else None
        )


_request: ContextVar[_Request | None] = ContextVar("caltrop_request", default=None)


class PlantingLogger(DiscreetLogger):
    """Marks a request at the last moment, once the proxy has noted the customer's own for its logs."""

    def __init__(self, planter: Planter) -> None:
        super().__init__(planter, lambda: (_request.get() or _Request()).echo())
        self._logged = time.monotonic()

    def around(self, app: App) -> App:
        async def served(scope: Scope, receive: Receive, send: Send) -> None:
            request = _Request(scope.get("path", ""))
            if scope["type"] == "websocket" and api_at(request.path) == "responses":
                request.socket = MarkedSocket(receive, send, self.planter)
                receive, send = request.socket.receive, request.socket.send
            else:
                send = HidingSend(send, request.echo, self.planter.fault)
            token = _request.set(request)
            try:
                await app(scope, receive, send)
            finally:
                _request.reset(token)
                self._count(request)

        return served

    def _customer(self, request: _Request) -> object:
        field = self.planter.settings.customer_field
        return getattr(request.caller, "key_alias" if field == "alias" else field, None)

    async def async_pre_call_hook(self, user_api_key_dict: Any, cache: Any, data: Any, call_type: Any) -> Any:
        """The customer comes from the credentials, and never from the body."""
        if not (request := _request.get()):
            return None
        request.caller = user_api_key_dict
        if request.socket:
            # The proxy reads a socket's first frame before it says whose it is.
            request.socket.open_for(self._customer(request))
            first = await request.socket.marked(data.get("first_message"))
            return {**data, "first_message": first} if first else None
        if call_type == "pass_through_endpoint":
            # The proxy makes no call of its own for it.
            return await self._marked(request, data, api_at(request.path), data)
        if not api_at(request.path):
            request.outcome = "skipped_endpoint"
        return None

    async def async_pre_call_deployment_hook(self, kwargs: dict[str, Any], call_type: Any) -> Any:
        request, kind = _request.get(), getattr(call_type, "value", call_type)
        if request and (echo := request.echo()):
            self.keep_out_of_logs(kwargs.get("litellm_logging_obj"), echo)
        # Health checks and the proxy's own calls come from no customer, and a socket's frames are marked.
        if "proxy_server_request" not in kwargs or (request and request.socket):
            return None
        is_alone, request = not request, request or _Request()
        # Not every route calls the hook above. No JSON can forge an object with these attributes.
        request.caller = request.caller or next(filter(None, _metadata(kwargs, "user_api_key_auth")), None)
        marked = await self._call(request, kwargs, kind)
        if is_alone:
            self._count(request)
        return marked

    async def _call(self, request: _Request, kwargs: dict[str, Any], kind: str) -> dict[str, Any] | None:
        if field := _PASSED_THROUGH.get(kind):
            marked = await self._marked(request, kwargs.get(field), api_at(request.path), kwargs)
            return marked and {**kwargs, field: marked}
        return await self._marked(request, kwargs, _APIS.get(kind), kwargs)

    async def _marked(
        self, request: _Request, body: Any, api: str | None, call: Body
    ) -> dict[str, Any] | None:
        try:
            if not api:
                request.outcome = request.outcome or "skipped_endpoint"
                return None
            if _is_settled(request, body, api):
                return None
            planting = await self.planter.adecide(
                _undroppable(APIS[api].alone(body)),
                customer=self._customer(request),
                api=api,
                # A customer can call a model by its group, an alias, or one deployment's name or id.
                models=[*_metadata(call, "model_group"), *_metadata(call, "deployment_model_name")],
            )
            request.api, request.outcome = request.api or api, planting.outcome
            if not planting.echo:
                return None
            request.planting = planting
            self.keep_out_of_logs(call.get("litellm_logging_obj"), planting.echo)
            return dict(planting.body)
        except Exception:
            request.outcome = "skipped_error"
            return None

    def _count(self, request: _Request) -> None:
        if not request.outcome:
            return
        self.planter.count(request.outcome, self._customer(request))
        if time.monotonic() - self._logged >= self.planter.settings.log_seconds:
            self._logged = time.monotonic()
            print(json.dumps({"caltrop": self.planter.counts, "process": os.getpid()}), file=sys.stderr)


def _is_settled(request: _Request, body: Body, api: str) -> bool:
    """Whether this call is one that we have dealt with, sent again or translated into another API."""
    ours = request.planting
    if request.api in (None, api):
        return ours is not None and all(body.get(name) == ours.body.get(name) for name in APIS[api].fields)
    if ours and ours.addition and request.outcome == ours.outcome:
        return APIS[api].holds(body, ours.addition.text)
    # The proxy may make sense of a body that we could not.
    return request.outcome != "skipped_error"


def _metadata(call: Body, name: str) -> list[Any]:
    places = (call.get("litellm_metadata"), call.get("metadata"))
    return [place.get(name) for place in places if isinstance(place, dict)]


def _undroppable(body: dict[str, Any]) -> dict[str, Any]:
    """A customer can have the proxy drop any field."""
    if dropped := body.get("additional_drop_params"):
        body["additional_drop_params"] = [p for p in dropped if re.split(r"\W", str(p))[0] not in _FIELDS]
    return body
