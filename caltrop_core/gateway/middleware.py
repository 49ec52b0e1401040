"""An ASGI middleware that marks the requests of vLLM's server, or of any FastAPI app."""

import asyncio
import inspect
import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from caltrop_core.gateway.apis import APIS, Body, Tokens, api_at
from caltrop_core.gateway.echo import Echo
from caltrop_core.gateway.planter import Planter, Planting
from caltrop_core.gateway.replies import App, HidingSend, Message, Receive, Scope, Send, header, with_headers

STORED_RESPONSE = re.compile(r"/responses/.")
# vLLM's route for SageMaker, which answers as whichever API accepts the body.
_ANY_API = "/invocations"
_TOKENIZED_TEXTS = 1000


class PlantingMiddleware:
    def __init__(
        self,
        app: App,
        settings: Planter | str | os.PathLike[str] | None = None,
        *,
        customer: Callable[[Scope], Any] | None = None,
    ) -> None:
        """`customer` names a request's customer from its scope, and may be async."""
        self.app, self._customer = app, customer
        self.planter = settings if isinstance(settings, Planter) else Planter.from_file(settings)
        self._tokens: dict[tuple[str, str], Tokens] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, _saving_at_shutdown(send, self.planter))
        path = scope["path"].rstrip().rstrip("/")
        api = self.planter.settings.routes.get(path) or api_at(path)
        if scope["type"] == "websocket" and api == "responses":
            socket = MarkedSocket(receive, send, self.planter)
            socket.open_for(await self._customer_of(scope))
            return await self.app(scope, socket.receive, socket.send)
        if scope.get("method") == "POST" and (api or path.endswith(_ANY_API)):
            return await self._mark(scope, receive, send, api)
        if STORED_RESPONSE.search(path):
            scope, send = _uncompressed(scope), HidingSend(send, Echo, self.planter.fault)
        elif scope.get("method", "POST") == "POST":
            self.planter.count("skipped_endpoint")
        return await self.app(scope, receive, send)

    async def _customer_of(self, scope: Scope) -> object:
        try:
            if self._customer:
                found = self._customer(scope)
                return await found if inspect.isawaitable(found) else found
            return (name := self.planter.settings.customer_header) and header(scope, name).decode()
        except Exception as error:
            self.planter.fault("customer", error)
            return None

    async def _mark(self, scope: Scope, receive: Receive, send: Send, api: str | None) -> None:
        customer = await self._customer_of(scope)
        if reason := self.planter.spares(customer):
            self.planter.count(reason, customer)
            return await self.app(scope, receive, send)
        limit, content = self.planter.settings.max_body_bytes, bytearray()
        while (message := await receive())["type"] == "http.request":
            content += message.get("body", b"")
            if len(content) > limit:
                # Passing it on would let padding dodge the mark.
                self.planter.count("refused_too_large", customer)
                return await _refuse(send, f"The request's body is over the limit of {limit:,} bytes.")
            if not message.get("more_body"):
                break
        else:
            return None
        body, planting = bytes(content), Planting({}, "skipped_error")
        with suppress(Exception):
            decided = await self._decide(scope, json.loads(body), customer, api)
            body, planting = json.dumps(decided.body).encode() if decided.echo else body, decided
        self.planter.count(planting.outcome, customer)
        if planting.echo:
            scope = with_headers(_uncompressed(scope), content_length=len(body), transfer_encoding=None)
            send = HidingSend(send, lambda: planting.echo, self.planter.fault)
        return await self.app(scope, _replaying(body, receive), send)

    async def _decide(self, scope: Scope, body: Body, customer: object, api: str | None) -> Planting:
        if not api:
            planting = await self._decide(scope, APIS["chat"].alone(body), customer, "chat")
            if planting.outcome != "skipped_error":
                return planting
            body = APIS[api := "completions"].alone(body)
        model, asked = str(body.get("model") or ""), list[str]()

        def encode(text: str) -> Tokens | None:
            asked.append(text)
            return self._tokens.get((model, text))

        planting = await self.planter.adecide(body, customer=customer, api=api, encode=encode)
        if planting.outcome == "skipped_tokens" and asked:
            with suppress(Exception):
                ids = [await self._tokenize(scope, model, asked[0], special) for special in (True, False)]
                if len(self._tokens) >= _TOKENIZED_TEXTS:
                    del self._tokens[next(iter(self._tokens))]
                self._tokens[model, asked[0]] = Tokens.of(*ids)
                return self.planter.decide(body, customer=customer, api=api, encode=encode)
        return planting

    async def _tokenize(self, scope: Scope, model: str, text: str, special: bool) -> list[int]:
        """Asks the app's own /tokenize, which vLLM has, within this process."""
        body = json.dumps({"model": model or None, "prompt": text, "add_special_tokens": special}).encode()
        path, reply = f"{scope.get('root_path', '')}/tokenize", bytearray()
        asking = with_headers(
            _uncompressed(scope),
            content_length=len(body),
            content_type="application/json",
            transfer_encoding=None,
        )

        async def keep(message: Message) -> None:
            reply.extend(message.get("body", b""))

        async def never() -> Message:
            return await asyncio.Future()

        await self.app(asking | {"path": path, "raw_path": path.encode()}, _replaying(body, never), keep)
        return list(json.loads(reply)["tokens"])


def _uncompressed(scope: Scope) -> Scope:
    """We could not find our text in a compressed reply."""
    return with_headers(scope, accept_encoding=None)


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay


async def _refuse(send: Send, reason: str) -> None:
    """In a form that both OpenAI's and Anthropic's clients read."""
    body = json.dumps({"type": "error", "error": {"type": "request_too_large", "message": reason}}).encode()
    start = {"type": "http.response.start", "status": 413}
    await send(with_headers(start, content_type="application/json", content_length=len(body)))
    await send({"type": "http.response.body", "body": body})


def _saving_at_shutdown(send: Send, planter: Planter) -> Send:
    """After SIGTERM, uvicorn ends without running `atexit`."""

    async def sending(message: Message) -> None:
        if message["type"].startswith("lifespan.shutdown"):
            planter.refresh()
        await send(message)

    return sending


class MarkedSocket:
    """The Responses API over a WebSocket, where each `response.create` is a request."""

    def __init__(self, receive: Receive, send: Send, planter: Planter) -> None:
        self._receive, self._planter, self._is_open = receive, planter, False
        self.echo = Echo()
        self.send = HidingSend(send, lambda: self.echo, planter.fault)

    def open_for(self, customer: object) -> None:
        self._customer, self._is_open = customer, True

    async def receive(self) -> Message:
        message = await self._receive()
        if self._is_open and (text := await self.marked(message.get("text") or message.get("bytes"))):
            return {**message, **({"text": text} if message.get("text") else {"bytes": text.encode()})}
        return message

    async def marked(self, sent: Any) -> str | None:
        """None for a frame that goes on as it is."""
        try:
            frame = json.loads(sent)
            if frame["type"] != "response.create":
                return None
        except (ValueError, TypeError, KeyError, RecursionError):
            return None
        # The LiteLLM proxy also takes the request inside the frame.
        is_nested = isinstance(frame.get("response"), dict) and frame["response"]
        request = frame["response"] if is_nested else frame
        planting = await self._planter.adecide(request, customer=self._customer, api="responses")
        self._planter.count(planting.outcome, self._customer)
        if not planting.echo:
            return None
        self.echo = planting.echo
        return json.dumps(frame | {"response": planting.body} if is_nested else planting.body)
