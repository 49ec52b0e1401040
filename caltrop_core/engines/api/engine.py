"""The `api` engine."""

from collections.abc import Callable, Sequence
from typing import Any

from caltrop_core.engines.api.preflight import check_api_model, price_of
from caltrop_core.engines.chat import Reply, Request, Sampling
from caltrop_core.engines.config import Price
from caltrop_core.engines.engine import Engine, Worker
from caltrop_core.identity import identify


class ApiEngine(Engine):
    def generate(
        self, requests: Sequence[Request], sampling: Sampling, keep: Callable[[Reply], None], worker: Worker
    ) -> None:
        from caltrop_core.engines.api.client import ApiClient

        ApiClient(self.model, gate=worker.gate, budget=worker.budget).generate(requests, sampling, keep)

    @property
    def identity(self) -> dict[str, Any]:
        # Two servers may give one name to different models. The address is hashed, as it may hold a token.
        server = self.model.api_base and identify(self.model.api_base.rstrip("/"))
        return super().identity | {"api_base": server}

    @property
    def price(self) -> Price | None:
        return price_of(self.model)

    def check(self) -> None:
        check_api_model(self.model)
