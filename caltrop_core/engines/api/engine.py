"""The `api` engine, and what it shares with the `file` engine."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from caltrop_core.conversation import Conversation
from caltrop_core.engines.api import settings as known
from caltrop_core.engines.api.address import address_of, public_address_of
from caltrop_core.engines.api.background import run_in_background
from caltrop_core.engines.api.batch_notes import BatchNotes
from caltrop_core.engines.api.dialect import Dialect
from caltrop_core.engines.api.openings import OpeningDialect
from caltrop_core.engines.api.preflight import check_api_model, credentials_of, price_of
from caltrop_core.engines.api.routes import Route, routes_of
from caltrop_core.engines.budget import bytes_of, most_at
from caltrop_core.engines.chat import Reply, Request, Sampling
from caltrop_core.engines.config import Model, Price
from caltrop_core.engines.engine import Ability, Engine, Worker
from caltrop_core.errors import InputError
from caltrop_core.identity import identify


class RemoteEngine(Engine):
    """One whose requests a `Dialect` builds."""

    @property
    def identity(self) -> dict[str, Any]:
        tokens = self.model.reasoning_tokens
        is_default = tokens == Model.model_fields["reasoning_tokens"].default
        return super().identity | ({} if is_default else {"reasoning_tokens": tokens})

    def sent(self, sampling: Sampling) -> dict[str, Any]:
        return known.accepted(self.model, sampling)

    def token_limits(self, sampling: Sampling) -> list[int]:
        """Any model may turn out to reason, and is then asked a second time."""
        limit = known.limit_with_reasoning(self.model, sampling)
        return [limit] if known.known_to_reason(self.model) else sorted({sampling.max_tokens, limit})


@dataclass(frozen=True)
class ApiEngine(RemoteEngine):
    abilities = frozenset({Ability.CHAT, Ability.CONTINUE, Ability.WEIGH})
    names_provider = True
    weighs_together = False

    # Set where it is asked about openings.
    route: Route | None = None
    # The hash of its address, which may hold a token. It is fixed where the work is planned.
    server: str | None = field(init=False)

    def __post_init__(self) -> None:
        address = " ".join(address_of(self.model))
        object.__setattr__(self, "server", identify(address) if address else None)

    def generate(
        self, requests: Sequence[Request], sampling: Sampling, keep: Callable[[Reply], None], worker: Worker
    ) -> None:
        """Calls `keep` from one other thread, a reply at a time, and never after this call has ended."""
        from caltrop_core.engines.api.batches import Batches
        from caltrop_core.engines.api.calls import DirectCalls

        if ApiEngine(self.model).server != self.server:
            raise InputError(
                f"The environment gives {self.model.model} another address on this worker than where the "
                "run began. Set the provider's variables alike on both, or give `api_base`."
            )
        self.check()
        asking = self, sampling, credentials_of(self.model)
        dialect = OpeningDialect(*asking, self.route) if self.route else Dialect(*asking)
        if self.model.batch:
            run_in_background(Batches(dialect, worker, self._notes(worker)).run(requests, keep))
        else:
            run_in_background(DirectCalls(dialect, worker).run(requests, keep))

    def weigh(self, requests: Sequence[Request], keep: Callable[[Reply], None], worker: Worker) -> None:
        assert self.route
        # Not every server will score a prompt without writing a token.
        self.generate(requests, Sampling(max_tokens=1), keep, worker)

    def routes(self, ability: Ability, *, on_trial: bool = False) -> Sequence[Self]:
        """They call directly: each trial would otherwise wait for a batch of its own."""
        model = self.model.model_copy(update={"batch": False})
        return [
            replace(self, model=model, route=each) for each in routes_of(model, ability, on_trial=on_trial)
        ]

    def most_dollars(self, conversations: Sequence[Conversation], sampling: Sampling) -> float | None:
        if not ((route := self.route) and (price := self.price)):
            return super().most_dollars(conversations, sampling)
        return sum(
            most_at(price, bytes_of([route.asked(begun)]), route.limit(begun, sampling.max_tokens))
            for begun in conversations
        )

    def saved(self, request_ids: Collection[str], worker: Worker) -> None:
        if self.model.batch:
            self._notes(worker).strike(request_ids)

    def _notes(self, worker: Worker) -> BatchNotes:
        return BatchNotes(worker.files, f"batches/{identify(self.identity)}")

    @property
    def identity(self) -> dict[str, Any]:
        # Two servers may give one name to different models.
        own: dict[str, Any] = {"api_base": self.server}
        if route := self.route:
            own |= {"route": route.form.value, "top_logprobs": route.top, "on_trial": route.on_trial}
        return super().identity | own

    @property
    def address(self) -> str:
        return public_address_of(self.model)

    @property
    def price(self) -> Price | None:
        price = price_of(self.model)
        if price and self.model.batch:
            return Price(**{name: dollars / 2 for name, dollars in price if dollars is not None})
        return price

    def check(self) -> None:
        check_api_model(self.model)
