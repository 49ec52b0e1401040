"""The `api` engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from caltrop_core.engines.api.address import address_of
from caltrop_core.engines.api.preflight import check_api_model, price_of
from caltrop_core.engines.chat import Reply, Request, Sampling
from caltrop_core.engines.config import Price
from caltrop_core.engines.engine import Engine, Worker
from caltrop_core.errors import InputError
from caltrop_core.identity import identify


@dataclass(frozen=True)
class ApiEngine(Engine):
    # The hash of its address, which may hold a token. It is fixed where the work is planned.
    server: str | None = field(init=False)

    def __post_init__(self) -> None:
        address = " ".join(address_of(self.model))
        object.__setattr__(self, "server", identify(address) if address else None)

    def generate(
        self, requests: Sequence[Request], sampling: Sampling, keep: Callable[[Reply], None], worker: Worker
    ) -> None:
        from caltrop_core.engines.api.client import ApiClient

        if ApiEngine(self.model).server != self.server:
            raise InputError(
                f"The environment gives {self.model.model} another address on this worker than where the "
                "run began. Set the provider's variables alike on both, or give `api_base`."
            )
        ApiClient(self.model, gate=worker.gate, budget=worker.budget).generate(requests, sampling, keep)

    @property
    def identity(self) -> dict[str, Any]:
        # Two servers may give one name to different models.
        return super().identity | {"api_base": self.server}

    @property
    def price(self) -> Price | None:
        return price_of(self.model)

    def check(self) -> None:
        check_api_model(self.model)
