import socket
from contextlib import ExitStack

import pytest
from lab import obedient
from provider_servers import provider_server


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    from caltrop_core.engines.api import batches, calls

    monkeypatch.setattr(calls, "FIRST_BACKOFF_SECONDS", 0.01)
    monkeypatch.setattr(batches, "FIRST_POLL_SECONDS", 0.0)


@pytest.fixture
def serve(monkeypatch):
    """Starts a provider's server. Should LiteLLM pass over its variable, no other host is looked up."""
    resolve = socket.getaddrinfo

    def on_loopback(host, *arguments, **options):
        assert host in ("127.0.0.1", "localhost")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", on_loopback)
    with ExitStack() as stack:
        yield lambda name, respond=obedient, **how: stack.enter_context(
            provider_server(name, monkeypatch, respond, **how)
        )
