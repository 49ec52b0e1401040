"""A loopback chat server with a fixed latency and a strict rate limit. Prints its URL, then serves.

Usage: python -m benchmarks.slow_server LATENCY_SECONDS REQUESTS_PER_MINUTE (0 for no limit)
"""

import asyncio
import math
import socket
import sys
import time
from collections import deque

from aiohttp import web

# As providers do, it enforces the minute's limit over a shorter, sliding window.
WINDOW_SECONDS = 10


def answer_to(prompt: str, words: int) -> str:
    return " ".join([prompt.split()[0], *["word"] * (words - 1)])


class SlowServer:
    def __init__(self, latency: float, requests_per_minute: int) -> None:
        self.latency = latency
        self.allowance = requests_per_minute * WINDOW_SECONDS / 60 or math.inf
        self.window: deque[float] = deque()
        self.accepted: list[float] = []
        self.rejected = 0

    async def complete(self, request: web.Request) -> web.Response:
        body, now = await request.json(), time.monotonic()
        if not body["messages"]:
            return web.json_response({"error": {"message": "no messages"}}, status=400)
        while self.window and self.window[0] <= now - WINDOW_SECONDS:
            self.window.popleft()
        if len(self.window) >= self.allowance:
            self.rejected += 1
            wait = {"Retry-After": str(math.ceil(self.window[0] + WINDOW_SECONDS - now))}
            return web.json_response({"error": {"message": "Rate limit reached"}}, status=429, headers=wait)
        self.window.append(now)
        self.accepted.append(now)
        await asyncio.sleep(self.latency)
        prompt, words = body["messages"][-1]["content"], body["max_tokens"] // 2
        message = {"role": "assistant", "content": answer_to(prompt, words)}
        read = len(prompt.split())
        return web.json_response(
            {
                "id": "chatcmpl-slow",
                "object": "chat.completion",
                "created": 0,
                "model": body["model"],
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": read, "completion_tokens": words, "total_tokens": read + words},
            }
        )

    async def counts(self, _: web.Request) -> web.Response:
        rate = (len(self.accepted) - 1) / (self.accepted[-1] - self.accepted[0]) * 60
        return web.json_response({"accepted": len(self.accepted), "rejected": self.rejected, "rate": rate})


def main() -> None:
    server, app = SlowServer(float(sys.argv[1]), int(sys.argv[2])), web.Application()
    app.add_routes([web.post("/v1/chat/completions", server.complete), web.get("/v1/counts", server.counts)])
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", flush=True)
    web.run_app(app, sock=listener, backlog=4096, access_log=None, print=None)


if __name__ == "__main__":
    main()
