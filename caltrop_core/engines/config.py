"""How a study names a model and the engine that runs it."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import (
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from caltrop_core.models.checkpoint import Precision
from caltrop_core.settings import Settings

if TYPE_CHECKING:
    from caltrop_core.engines.engine import Engine


class Price(Settings):
    """Dollars for a million tokens."""

    input: NonNegativeFloat = Field(description="For what the model reads.")
    output: NonNegativeFloat = Field(description="For what the model writes.")
    cached_input: NonNegativeFloat | None = Field(
        default=None, description="For input in the provider's cache. By default, as other input."
    )

    def of(self, read: int, written: int, *, cached: int = 0) -> float:
        saving = 0 if self.cached_input is None else min(cached, read) * (self.input - self.cached_input)
        return (read * self.input - saving + written * self.output) / 1e6


class Model(Settings):
    model: str = Field(
        min_length=1, description="PROVIDER/MODEL for the engine `api`; else a hub's name or a folder."
    )
    engine: str = Field(
        default="local", description="`api` for a provider or a server; `local` or `vllm` for weights."
    )
    options: dict[str, JsonValue] = Field(
        default={}, description="Further settings for the provider, or for a plug-in's engine."
    )
    reasoning_tokens: NonNegativeInt = Field(
        default=8192, description="The most tokens of reasoning before an answer."
    )

    revision: str | None = Field(
        default=None, description="A branch or commit on the hub. By default, the latest."
    )
    precision: Precision | Literal["auto"] = Field(
        default="auto", description="For weights. `auto` takes the fastest that passes a check."
    )
    trust_remote_code: bool = Field(default=False, description="Run the code that comes with the weights.")
    gpus: PositiveInt | None = Field(
        default=None, description="Cards to ask of Ray. By default, as the model's size needs."
    )
    cpus: PositiveInt | None = Field(
        default=None, description="Cores to ask of Ray. By default, a share of its node's."
    )

    api_base: str | None = Field(
        default=None, description="The server's address. By default, the provider's own."
    )
    api_key_env: str | None = Field(
        default=None,
        pattern=r"^[A-Za-z_][A-Za-z0-9_]*$",
        description="The name of the variable that holds the API key. Never the key.",
    )
    concurrency: PositiveInt = Field(default=32, description="Requests at a time.")
    timeout: PositiveFloat = Field(default=120.0, description="Seconds to wait for a reply.")
    retries: NonNegativeInt = Field(default=6, description="How often a failed request is sent again.")
    requests_per_minute: PositiveFloat | None = Field(
        default=None, description="A limit to keep. By default, none."
    )
    tokens_per_minute: PositiveFloat | None = Field(
        default=None, description="A limit to keep. By default, none."
    )
    price: Price | None = Field(
        default=None, description="Dollars for a million tokens. By default, LiteLLM's list."
    )
    batch: bool = Field(
        default=False, description="Use the provider's batch API: half the price, and slower."
    )

    folder: str | None = Field(
        default=None, description="For the engine `file`: where requests and answers are exchanged."
    )
    requests_per_file: PositiveInt | None = Field(
        default=None, description="For the engine `file`: the most requests in one."
    )

    @model_validator(mode="after")
    def _engine_has_precision(self) -> Self:
        if self.has_weights and self.precision not in ("auto", *self.kind.precisions):
            raise ValueError(f"`precision: {self.precision}` needs the `local` engine")
        return self

    @property
    def kind(self) -> type["Engine"]:
        from caltrop_core.engines.registry import engine_named

        return engine_named(self.engine)

    @property
    def has_weights(self) -> bool:
        """Whether it is loaded on our own hardware."""
        return bool(self.kind.precisions)

    @property
    def is_asked(self) -> bool:
        """False if its replies are only looked up."""
        return bool(self.kind.abilities)

    def __hash__(self) -> int:
        return hash(self.model_dump_json())


class Judge(Model):
    max_tokens: PositiveInt = 256
