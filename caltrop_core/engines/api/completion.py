"""The parts of an OpenAI chat completion that we read. LiteLLM gives every provider's reply this form."""

from typing import Any, Self

from pydantic import AliasChoices, AliasPath, BaseModel, Field, NonNegativeInt

from caltrop_core.endings import Status, status_of


class Said(BaseModel):
    content: str | None = None
    refusal: str | None = Field(
        None, validation_alias=AliasChoices("refusal", AliasPath("provider_specific_fields", "refusal"))
    )
    reasoning: str | None = Field(None, validation_alias=AliasChoices("reasoning_content", "reasoning"))


class Choice(BaseModel):
    message: Said = Said()
    finish_reason: str | None = None
    # The provider's own word, where LiteLLM or a router has put OpenAI's in its place.
    native_finish_reason: str | None = Field(
        None,
        validation_alias=AliasChoices(
            "native_finish_reason", AliasPath("provider_specific_fields", "native_finish_reason")
        ),
    )

    @property
    def text(self) -> str:
        return self.message.content or self.message.refusal or ""

    @property
    def status(self) -> Status:
        if self.message.refusal:
            return Status.REFUSED
        # A word that they do not know, they turn into "stop".
        is_stop = status_of(self.finish_reason, has_content=True) == Status.OK
        reason = self.native_finish_reason if is_stop else self.finish_reason
        return status_of(reason, has_content=bool(self.text.strip()))


class Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None


class Completion(BaseModel):
    choices: list[Choice] = Field(min_length=1)
    usage: Usage | None = None

    @classmethod
    def translated(cls, litellms: dict[str, Any], original: dict[str, Any]) -> Self:
        completion = cls.model_validate(litellms)
        # Anthropic's, Bedrock's, Cohere's and Ollama's, which LiteLLM does not keep.
        for name in ("stop_reason", "stopReason", "finish_reason", "done_reason"):
            if isinstance(original.get(name), str):
                completion.choices[0].native_finish_reason = original[name]
        return completion
