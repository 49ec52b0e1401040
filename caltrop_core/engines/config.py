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

    input: NonNegativeFloat
    output: NonNegativeFloat
    # For input that the provider had in its cache. Without it, that costs the same.
    cached_input: NonNegativeFloat | None = None

    def of(self, read: int, written: int, *, cached: int = 0) -> float:
        saving = 0 if self.cached_input is None else min(cached, read) * (self.input - self.cached_input)
        return (read * self.input - saving + written * self.output) / 1e6


class Model(Settings):
    model: str = Field(min_length=1)
    engine: str = "local"
    # Further settings for the provider, or for an engine of another package.
    options: dict[str, JsonValue] = {}
    reasoning_tokens: NonNegativeInt = 8192

    revision: str | None = None
    precision: Precision | Literal["auto"] = "auto"
    trust_remote_code: bool = False
    # What its tasks ask of Ray. By default, that follows from the model's size and the cluster's nodes.
    gpus: PositiveInt | None = None
    cpus: PositiveInt | None = None

    api_base: str | None = None
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    concurrency: PositiveInt = 32
    timeout: PositiveFloat = 120.0
    retries: NonNegativeInt = 6
    requests_per_minute: PositiveFloat | None = None
    tokens_per_minute: PositiveFloat | None = None
    price: Price | None = None
    batch: bool = False

    folder: str | None = None
    requests_per_file: PositiveInt | None = None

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
