"""Passes an ASGI app's reply on, less the echo of our text. A stream is held up by no more than a line."""

import json
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from caltrop_core.gateway.echo import WITHHELD, Echo

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Scope, Receive, Send], Awaitable[None]]


def with_headers(message: Message, **replaced: object) -> dict[str, Any]:
    """A copy of a scope or of a reply's start. A header that is None is left out."""
    names = {name.replace("_", "-").encode(): value for name, value in replaced.items()}
    kept = [(name, value) for name, value in message.get("headers", ()) if name.lower() not in names]
    added = [(name, str(value).encode()) for name, value in names.items() if value is not None]
    return {**message, "headers": kept + added}


def header(message: Message, name: str) -> bytes:
    """The last, which is the one that a proxy in front has added."""
    wanted = name.lower().encode()
    return next((v for key, v in reversed(list(message.get("headers", ()))) if key.lower() == wanted), b"")


class HidingSend:
    """`echo` is asked only once the reply starts: in the LiteLLM proxy, the request is marked further in."""

    def __init__(self, send: Send, echo: Callable[[], Echo | None], on_fault: Callable[[str], None]) -> None:
        self._send, self._find_echo, self._on_fault = send, echo, on_fault
        self._echo: Echo | None = None
        self._start: Message | None = None
        self._held = bytearray()

    async def __call__(self, message: Message) -> None:
        kind = message["type"]
        if kind == "http.response.start":
            self._echo = self._find_echo()
            form = header(message, "content-type").lower()
            if self._echo and (message["status"] >= 400 or form.startswith(b"application/json")):
                self._start = message
                return
            if not form.startswith(b"text/event-stream"):
                self._echo = None
            message = with_headers(message, content_length=None) if self._echo else message
        elif kind == "websocket.send" and (echo := self._find_echo()):
            if message.get("text"):
                message = {**message, "text": self._hidden(echo, message["text"].encode()).decode()}
            elif message.get("bytes"):
                message = {**message, "bytes": self._hidden(echo, message["bytes"])}
        elif kind == "http.response.body" and self._echo:
            self._held += message.get("body", b"")
            has_more = message.get("more_body", False)
            if not self._start:
                body = self._events(self._echo, self._held.rfind(b"\n") + 1 if has_more else len(self._held))
            elif has_more:
                return
            else:
                body = self._hidden(self._echo, bytes(self._held), failed=self._start["status"] >= 400)
                is_same = body == self._held
                await self._send(
                    self._start if is_same else with_headers(self._start, content_length=len(body))
                )
            message = {**message, "body": body}
        await self._send(message)

    def _events(self, echo: Echo, length: int) -> bytes:
        lines = bytes(self._held[:length])
        del self._held[:length]
        if not echo.may_be_in(lines):
            return lines
        return b"".join(self._event(echo, line) for line in lines.splitlines(keepends=True))

    def _event(self, echo: Echo, line: bytes) -> bytes:
        if not line.startswith(b"data:") or not (data := line[5:].strip()):
            return line
        return line.replace(data, self._hidden(echo, data), 1)

    def _hidden(self, echo: Echo, reply: bytes, *, failed: bool = False) -> bytes:
        """The very bytes, unless they hold an echo."""
        if not (failed or echo.may_be_in(reply)):
            return reply
        try:
            try:
                parsed = json.loads(reply)
            except ValueError:
                text = reply.decode(errors="surrogateescape")
                return echo.hide_in_error(text).encode(errors="surrogateescape") if failed else reply
            shown = echo.hide(parsed, failed=failed)
            return reply if shown == parsed else json.dumps(shown, separators=(",", ":")).encode()
        except Exception:
            self._on_fault("echo")
            text = reply.decode(errors="surrogateescape")
            return WITHHELD.encode() if failed else echo.without(text).encode(errors="surrogateescape")
