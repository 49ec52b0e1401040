"""An OpenAI-compatible server on loopback, whose replies a test decides."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    """A completion. Unless given, tokens are counted as words."""

    content: str | None = None
    finish_reason: str = "stop"
    # Further fields of the message, such as `refusal` or `reasoning_content`.
    message: dict = field(default_factory=dict)
    usage: tuple[int, int] | None = None
    delay: float = 0.0
    # Further fields of the response, such as `system_fingerprint`.
    about: dict = field(default_factory=dict)


@dataclass
class Fault:
    """An error in OpenAI's form, or with `raw` exactly that body."""

    status: int = 500
    message: str = "something broke"
    code: str | None = None
    headers: dict = field(default_factory=dict)
    raw: str | None = None
    echo_headers: bool = False


class HangUp:
    """Closes the connection without a reply."""


def completion(body, answer):
    words = sum(len(str(message["content"]).split()) for message in body["messages"])
    prompt, reply = answer.usage or (words, len((answer.content or "").split()))
    message = {"role": "assistant", "content": answer.content, **answer.message}
    return {
        "id": "chatcmpl-test",
        "object": "chat.completion",
        "created": 0,
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": answer.finish_reason}],
        "usage": {"prompt_tokens": prompt, "completion_tokens": reply, "total_tokens": prompt + reply},
        **answer.about,
    }


def events(body, text):
    choices = [{"delta": {"role": "assistant", "content": piece}} for piece in text.partition(" ")]
    chunk = {"id": "chatcmpl-test", "object": "chat.completion.chunk", "created": 0, "model": body["model"]}
    ending = {"delta": {}, "finish_reason": "stop"}
    lines = [json.dumps(chunk | {"choices": [{"index": 0} | choice]}) for choice in (*choices, ending)]
    return "".join(f"data: {line}\n\n" for line in (*lines, "[DONE]"))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        sent = self.rfile.read(size := int(self.headers["Content-Length"]))
        if len(sent) < size:
            raise ConnectionAbortedError
        body = json.loads(sent)
        with self.server.lock:
            self.server.requests.append(body)
            self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
            self.server.times.append(time.monotonic())
        match self.server.respond(body):
            case HangUp():
                self.close_connection = True
            case Fault() as fault:
                message = f"{fault.message} {dict(self.headers)}" if fault.echo_headers else fault.message
                error = json.dumps({"error": {"message": message, "type": "error", "code": fault.code}})
                self.send(fault.status, error if fault.raw is None else fault.raw, fault.headers)
            case Answer() as answer:
                self.server.closing.wait(answer.delay)
                self.send(200, json.dumps(completion(body, answer)), {})
            case text if body.get("stream"):
                self.send(200, events(body, text), {"Content-Type": "text/event-stream"})
            case text:
                self.send(200, json.dumps(completion(body, Answer(text))), {})

    def send(self, status, text, headers):
        data = text.encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class ChatServer(ThreadingHTTPServer):
    """`requests`, `headers` and `times` hold each request's body, headers and arrival, in order."""

    request_queue_size = 1024

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), Handler)
        self.respond = respond
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.headers, self.times = [], [], []
        self.lock, self.closing = threading.Lock(), threading.Event()


@contextmanager
def chat_server(respond):
    """Serves `respond(body)`, which returns text, an `Answer`, a `Fault` or a `HangUp`, on many threads."""
    with ChatServer(respond) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
