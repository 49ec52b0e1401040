"""The parts of an OpenAI chat completion that we read. LiteLLM gives every provider's reply this form."""

from pydantic import AliasChoices, AliasPath, BaseModel, Field, NonNegativeInt, field_validator

from caltrop_core.endings import Status


class Said(BaseModel):
    content: str | None = None
    refusal: str | None = Field(
        None, validation_alias=AliasChoices("refusal", AliasPath("provider_specific_fields", "refusal"))
    )
    reasoning: str | None = Field(None, validation_alias=AliasChoices("reasoning_content", "reasoning"))


class Choice(BaseModel):
    message: Said = Said()
    finish_reason: str | None = None

    @field_validator("finish_reason")
    @classmethod
    def _refuse_broken_off(cls, reason: str | None) -> str | None:
        if reason in ("error", "abort"):
            raise ValueError("the server broke off in mid-reply")
        return reason

    @property
    def text(self) -> str:
        return self.message.content or self.message.refusal or ""

    @property
    def status(self) -> Status:
        if self.message.refusal or self.finish_reason in ("content_filter", "refusal"):
            return Status.REFUSED
        if self.finish_reason == "length":
            return Status.TRUNCATED
        return Status.OK if self.text.strip() else Status.EMPTY


class Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None


class Completion(BaseModel):
    choices: list[Choice] = Field(min_length=1)
    usage: Usage | None = None
