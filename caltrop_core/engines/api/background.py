"""Runs a shard's coroutine on a thread of its own."""

import asyncio
import contextvars
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any


def run_in_background(work: Coroutine[Any, Any, None]) -> None:
    """There Ctrl-C cannot land inside it, and the caller may have an event loop running."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop):
            loop.run_until_complete(task)

    with ThreadPoolExecutor(1, "caltrop-api") as thread:
        try:
            running = thread.submit(contextvars.copy_context().run, run)
            # Notebooks and Ray interrupt in a way that does not end an untimed wait.
            while not wait([running], timeout=0.1).done:
                pass
            running.result()
        finally:
            # The loop is already closed unless we were interrupted.
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(task.cancel)
