"""The gateway's file."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from caltrop_core.settings import Settings

ApiName = Literal["chat", "responses", "messages", "completions", "gemini"]


class GatewaySettings(Settings):
    # By default, each key's own design.
    habit: str | None = None
    # One key, or a key set, for every customer who has no file of their own.
    key: str | None = None
    customers: dict[str, str] = {}
    ledger: str | None = None
    # Whether a customer whom the ledger does not know takes the next key of the set.
    enrol: bool = True
    exempt: frozenset[str] = frozenset()
    # Patterns, as in a shell.
    models: list[str] = Field(default=["*"], min_length=1)
    share: float = Field(default=1.0, ge=0, le=1)
    examples: bool = False
    # For prompts of token ids: a tokenizer.json for each pattern of models.
    tokenizers: dict[str, str] = {}
    # Nothing is marked while this file exists.
    off_file: str = "caltrop.off"

    # What names a customer in the LiteLLM proxy.
    customer_field: Literal["team_id", "user_id", "alias"] = "team_id"
    log_seconds: float = Field(default=60, ge=0)

    # For the middleware.
    customer_header: str | None = None
    routes: dict[str, ApiName] = {}
    max_body_bytes: PositiveInt = 64 * 2**20

    metrics_port: int | None = Field(default=None, ge=1, le=65535)
    metrics_host: str = "127.0.0.1"
    metrics_customers: NonNegativeInt = 10_000
    # Where a machine's workers add up their counts, if there is a port.
    counts_file: str = "caltrop-counts.sqlite"
