"""How a study names a model and the engine that runs it."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from caltrop_core.settings import Settings

Precision = Literal["float32", "bfloat16", "int8", "4bit"]


class Price(Settings):
    """Dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat


class Model(Settings):
    model: str = Field(min_length=1)
    engine: Literal["local", "api"] = "local"

    revision: str | None = None
    precision: Precision | Literal["auto"] = "auto"
    trust_remote_code: bool = False

    api_base: str | None = None
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    concurrency: PositiveInt = 32
    timeout: PositiveFloat = 120.0
    retries: NonNegativeInt = 6
    requests_per_minute: PositiveFloat | None = None
    tokens_per_minute: PositiveFloat | None = None
    price: Price | None = None


class Judge(Model):
    max_tokens: PositiveInt = 256
