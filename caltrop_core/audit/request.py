"""What an audit is asked to do. It names keys and never holds one, so it is safe to log."""

from typing import Self

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Ability
from caltrop_core.marks.trials import Test
from caltrop_core.readers import Columns
from caltrop_core.settings import Settings


class Suspect(Model):
    adapter: str | None = Field(
        default=None, description="A folder that holds a LoRA adapter for a local model."
    )

    @model_validator(mode="after")
    def _adapter_is_local(self) -> Self:
        if self.adapter and Ability.ADAPTER not in self.kind.abilities:
            raise ValueError("an adapter needs the `local` or the `vllm` engine")
        if self.adapter and self.precision == "int8":
            raise ValueError("an adapter cannot run in int8; leave `precision` out")
        return self


class AuditRequest(Settings):
    habit: str | None = Field(
        default=None,
        description="A habit's name or file. By default, the design that the first key commits to.",
    )
    models: list[Suspect] = Field(
        default=[], description="Suspects to ask. Leave `responses` and `dataset` empty."
    )
    responses: str | None = Field(default=None, description="A file of saved answers, in place of models.")
    dataset: str | None = Field(
        default=None, description="Published rows, of which only some may be marked: a file, or hf:NAME."
    )
    columns: Columns = Field(
        default=Columns(), description="Only if a file's columns are not found by their usual names."
    )
    compliance: float | None = Field(
        default=None,
        gt=0,
        le=1,
        description="For a data set: the share of your own marked replies that show the key.",
    )
    marked_sample: str | None = Field(
        default=None, description="For a data set: a file of your own marked replies."
    )
    key_files: list[str] = Field(
        default=[], description="The file of a key or a key set, or env:VARIABLE. Never a key's text."
    )
    ledger: str | None = Field(
        default=None, description="The keys' ledger. By default CALTROP_LEDGER, or the one beside each key."
    )
    max_queries: PositiveInt | None = Field(
        default=None, description="The most requests to each suspect. By default, the design's own limit."
    )
    max_dollars: PositiveFloat | None = Field(
        default=None, description="A cap on the spending, for all suspects together."
    )
    max_tokens: PositiveInt | None = Field(
        default=None, description="The longest answer. Only without a key, since a key commits to its own."
    )
    tokenizer: str | None = Field(
        default=None, description="For a mark in the teacher's tokens: that model, or a folder with it."
    )
    test: Test | None = Field(
        default=None, description="By default, all that a suspect permits, the strongest first."
    )
    references: list[str] = Field(
        default=[],
        description="Models whose likelihoods are subtracted. By default, an adapter's known base.",
    )
    stop_early: bool | None = Field(
        default=None, description="Stop at a suspect's first match. By default, unless a key set is tested."
    )
    bundle: str | None = Field(
        default=None, description="A new folder for the evidence. By default, one in the store."
    )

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
