"""Runs a shard's coroutine on a thread of its own."""

import asyncio
import contextvars
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

# How long an interrupted shard waits for replies that are paid for already.
DRAIN_SECONDS = 15


def run_in_background(work: Coroutine[Any, Any, None]) -> None:
    """There Ctrl-C cannot land inside it, and the caller may have an event loop running."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop):
            loop.run_until_complete(task)

    def cancel() -> None:
        # The loop is already closed unless we were interrupted.
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(task.cancel)

    with ThreadPoolExecutor(1, "caltrop-api") as thread:
        running = None
        try:
            try:
                _await(running := thread.submit(contextvars.copy_context().run, run))
            finally:
                cancel()
                # The work may wind down first, unless a second interrupt comes.
                if running:
                    _await(running)
        finally:
            cancel()
        running.result()


def _await(running: Future[None]) -> None:
    # Notebooks and Ray interrupt in a way that does not end an untimed wait.
    while not wait([running], timeout=0.1).done:
        pass
