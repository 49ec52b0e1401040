"""What an audit is asked to do. It names keys and never holds one, so it is safe to log."""

from typing import Self

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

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
    # Published rows, of which only some may be marked. They are one suspect.
    dataset: str | None = None
    columns: Columns = Columns()
    # For a data set's marked share: how many of the owner's own replies carry the key, or a file of some.
    compliance: float | None = Field(default=None, gt=0, le=1)
    marked_sample: str | None = None
    # Files of one key or of a key set, or env:VARIABLE.
    key_files: list[str] = []
    # By default, CALTROP_LEDGER, or the one beside each key file.
    ledger: str | None = None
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
    # At the first match. By default not with a key set, since a suspect may carry several customers' keys.
    stop_early: bool | None = None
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
        if sum(map(bool, (self.models, self.responses, self.dataset))) != 1:
            raise ValueError("name either models to ask, a file of saved responses, or a data set")
        if self.dataset and not self.key_files:
            raise ValueError("a data set is tested against keys; name one")
        if sum(map(bool, (self.compliance, self.marked_sample))) > bool(self.dataset):
            raise ValueError("only a data set takes `compliance` or `marked_sample`, and only one of them")
        if self.max_tokens and self.key_files:
            raise ValueError("a key commits to its own token limit, so leave `max_tokens` out")
        if not self.models and (self.max_queries or self.max_tokens):
            raise ValueError("saved responses are all read, so leave `max_queries` and `max_tokens` out")
        if not self.models and self.test not in (None, "sampled"):
            raise ValueError(
                f"saved responses allow only the test `sampled`; '{self.test}' needs a model to ask"
            )
        if self.references and (not self.models or self.test not in (None, "likelihood")):
            raise ValueError("only the test `likelihood` takes references")
        return self
