"""How a study names a model and the engine that runs it."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from caltrop_core.settings import Settings

Precision = Literal["float32", "bfloat16", "int8", "4bit"]


class Price(Settings):
    """Dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat

    def of(self, read: int, written: int) -> float:
        return (read * self.input + written * self.output) / 1e6


class Model(Settings):
    model: str = Field(min_length=1)
    engine: Literal["local", "vllm", "api"] = "local"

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

    @model_validator(mode="after")
    def _engine_has_precision(self) -> Self:
        if self.engine == "vllm" and self.precision in ("int8", "4bit"):
            raise ValueError(f"`precision: {self.precision}` needs the `local` engine")
        return self


class Judge(Model):
    max_tokens: PositiveInt = 256
