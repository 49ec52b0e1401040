"""What an audit is asked to do. It names keys and never holds one, so it is safe to log."""

from typing import Self

from pydantic import PositiveFloat, PositiveInt, field_validator, model_validator

from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Ability
from caltrop_core.marks.trials import Test
from caltrop_core.readers import Columns
from caltrop_core.settings import Settings


class Suspect(Model):
    # A folder that holds a LoRA adapter for `model`.
    adapter: str | None = None

    @model_validator(mode="after")
    def _adapter_is_local(self) -> Self:
        if self.adapter and Ability.ADAPTER not in self.kind.abilities:
            raise ValueError("an adapter needs the `local` or the `vllm` engine")
        if self.adapter and self.precision == "int8":
            raise ValueError("an adapter cannot run in int8; leave `precision` out")
        return self


class AuditRequest(Settings):
    # By default, the design that the first key commits to.
    habit: str | None = None
    models: list[Suspect] = []
    responses: str | None = None
    columns: Columns = Columns()
    # Key files, or env:VARIABLE.
    key_files: list[str] = []
    # For each suspect.
    max_queries: PositiveInt | None = None
    # For all suspects together.
    max_dollars: PositiveFloat | None = None
    # Only without a key, since a key commits to its own.
    max_tokens: PositiveInt | None = None
    # For a mark in the teacher's tokens: that model, or a folder with it.
    tokenizer: str | None = None
    # By default, all that a suspect permits, the strongest first.
    test: Test | None = None
    # Models whose likelihoods are subtracted. By default, the base of an adapter, if the design names it.
    references: list[str] = []
    stop_early: bool = True
    bundle: str | None = None

    @field_validator("key_files")
    @classmethod
    def _holds_no_secret(cls, keys: list[str]) -> list[str]:
        if any("secret" in key and "{" in key for key in keys):
            raise ValueError("name a key by its file, or as env:VARIABLE, and never by its text")
        return keys

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if not (self.habit or self.key_files):
            raise ValueError("name a habit, or a key")
        if bool(self.models) == bool(self.responses):
            raise ValueError("name either models to ask or a file of saved responses")
        if self.max_tokens and self.key_files:
            raise ValueError("a key commits to its own token limit, so leave `max_tokens` out")
        if self.responses and (self.max_queries or self.max_tokens):
            raise ValueError("saved responses are all read, so leave `max_queries` and `max_tokens` out")
        if self.responses and self.test not in (None, "sampled"):
            raise ValueError(
                f"saved responses allow only the test `sampled`; '{self.test}' needs a model to ask"
            )
        if self.references and (self.responses or self.test not in (None, "likelihood")):
            raise ValueError("only the test `likelihood` takes references")
        return self
