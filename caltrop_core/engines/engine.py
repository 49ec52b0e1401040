"""What an engine is: a way of running a model, which says what it can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

from caltrop_core.conversation import Conversation
from caltrop_core.engines.api.limits import Gate
from caltrop_core.engines.budget import Budget, bytes_of, most_at
from caltrop_core.engines.chat import Reply, Request, Sampling, Surprisals
from caltrop_core.engines.config import Model, Price
from caltrop_core.errors import InputError
from caltrop_core.models.checkpoint import Checkpoint, Precision
from caltrop_core.store.files import Files


class Ability(StrEnum):
    CHAT = "answer a chat"
    SCORE = "score the tokens of a text"
    LOGITS = "take a logits processor"
    ADAPTER = "serve a LoRA adapter"
    CONTINUE = "continue an opening"
    WEIGH = "give the likelihood of an ending"


class LogitsProcessor(Protocol):
    """Plain data, which becomes a function where the model runs."""

    @property
    def identity(self) -> dict[str, Any]: ...

    def build(self) -> Callable[[Any, Any], Any]:
        """From the tokens so far and the scores of the next, to new scores."""


@dataclass(frozen=True)
class Worker:
    """What a process is given to work with."""

    files: Files
    cpus: int = 1
    gpus: int = 0
    gate: Gate | None = None
    budget: Budget | None = None
    # Of several workers on one unit, only the first stores anything.
    is_first: bool = True


@dataclass(frozen=True)
class Engine(ABC):
    """A model with all that decides its answers. It is plain data, and loads nothing until it is asked."""

    # Raise it when the same request would be answered in another way.
    version: ClassVar[int] = 1
    abilities: ClassVar[frozenset[Ability]] = frozenset({Ability.CHAT})
    # Those in which it loads a checkpoint. With none, the model runs elsewhere, and holds no core or card.
    precisions: ClassVar[tuple[Precision, ...]] = ()
    # Whether its weights stay in memory for the next task.
    stays_loaded: ClassVar[bool] = True
    # Whether it names a model as LiteLLM does, and so speaks each provider's own protocol.
    names_provider: ClassVar[bool] = False
    # If not, `weigh` gets each ending as a request, already behind its opening, and scores all its tokens.
    weighs_together: ClassVar[bool] = True

    model: Model
    checkpoint: Checkpoint | None = None
    precision: Precision = "float32"
    adapter: str | None = None
    processor: LogitsProcessor | None = None

    @classmethod
    def open(cls, model: Model, folder: Path) -> Self:
        """For one that loads no checkpoint. Paths in its settings start from `folder`."""
        return cls(model)

    @abstractmethod
    def generate(
        self, requests: Sequence[Request], sampling: Sampling, keep: Callable[[Reply], None], worker: Worker
    ) -> None:
        """Calls `keep` once for each request, as soon as its reply ends.

        With `Ability.CONTINUE`, the reply to a request that has `endings` is what follows its opening.
        """

    def weigh(self, requests: Sequence[Request], keep: Callable[[Reply], None], worker: Worker) -> None:
        """As `generate`, with each ending in the reply's `logprobs`. For an engine with `Ability.WEIGH`."""
        raise InputError(f"The engine {self.model.engine} cannot {Ability.WEIGH}.")

    def routes(self, ability: Ability, *, on_trial: bool = False) -> Sequence[Self] | None:
        """If the ability depends on the endpoint: this engine in each way worth a trial, the best first."""
        return None

    def saved(self, request_ids: Collection[str], worker: Worker) -> None:  # noqa: B027
        """Called after `generate`, however that ended, with the requests whose replies are safely stored."""

    def score(self, texts: Sequence[tuple[str | None, str]], worker: Worker) -> Iterator[Surprisals]:
        """Each text's tokens, after its prompt if it has one. For an engine with `Ability.SCORE`."""
        raise InputError(f"The engine {self.model.engine} cannot {Ability.SCORE}.")

    @property
    def identity(self) -> dict[str, Any]:
        """Its part of every cache hash. It is stored, so it holds no secret."""
        own: dict[str, Any] = {"engine": self.model.engine, "engine_version": self.version}
        own |= self.processor.identity if self.processor else {}
        own |= {"options": self.model.options} if self.model.options else {}
        if self.checkpoint:
            return own | self.checkpoint.identity | {"precision": self.precision, "adapter": self.adapter}
        return own | {"model": self.model.model, "revision": self.model.revision}

    @property
    def endpoint(self) -> tuple[str, str | None]:
        """Engines with the same one share their rate limits."""
        return self.model.model, self.identity.get("api_base")

    @property
    def address(self) -> str | None:
        """Where its requests go, in a form that may be published."""
        return None

    def sent(self, sampling: Sampling) -> dict[str, Any]:
        """The settings that the model really gets, which are stored and hashed."""
        return asdict(sampling)

    @property
    def price(self) -> Price | None:
        """None if it is unknown."""
        return Price(input=0, output=0) if self.precisions else self.model.price

    def token_limits(self, sampling: Sampling) -> list[int]:
        """The limit of each reply that one request may be charged for, failures aside."""
        return [sampling.max_tokens]

    def most_dollars(self, conversations: Sequence[Conversation], sampling: Sampling) -> float | None:
        """What they can cost at worst, failures aside. None if the price is unknown."""
        price, sizes = self.price, bytes_of(conversations)
        return sum(most_at(price, sizes, limit) for limit in self.token_limits(sampling)) if price else None

    def check(self) -> None:  # noqa: B027
        """Raises `InputError` for a setting that would stop every request. Calls no model."""

    @classmethod  # noqa: B027
    def check_machine(cls) -> None:
        """Raises `CaltropError` if this machine lacks something that the engine needs."""
