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
    """Starts a provider's server."""
    with ExitStack() as stack:
        yield lambda name, respond=obedient, **how: stack.enter_context(
            provider_server(name, monkeypatch, respond, **how)
        )
