"""The log-probabilities in a response, in each layout that servers give them. None are found in any other."""

from contextlib import suppress
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, TypeAdapter

# What OpenAI and vLLM write for a probability of zero.
_LEAST = -9999.0
_Logprob = Annotated[float, Field(le=1e-3), AfterValidator(lambda value: min(0.0, max(_LEAST, value)))]
Scored = list[tuple[str, float]]


class Token(BaseModel):
    token: str
    logprob: _Logprob
    top_logprobs: "list[Token] | None" = None


class _Decoded(BaseModel):
    decoded_token: str
    logprob: _Logprob


_TOKENS = TypeAdapter(list[Token])
_DECODED = TypeAdapter(list[Annotated[dict[str, _Decoded], Field(min_length=1)]])


def written_tokens(body: Any) -> list[Token]:
    with suppress(ValueError):
        match body:
            case {"choices": [{"logprobs": {"content": tokens}}, *_]}:
                return _TOKENS.validate_python(tokens)
    return []


def prompt_tokens(body: Any) -> Scored:
    """All but the first, which nothing predicts."""
    with suppress(ValueError):
        match body:
            case {"prompt_logprobs": [_, *places]}:
                own = [next(iter(place.items())) for place in _DECODED.validate_python(places)]
                return [(_spelling(id_, token.decoded_token), token.logprob) for id_, token in own]
            # Together's.
            case {"prompt": [{"logprobs": {"tokens": list(tokens), "token_logprobs": list(values)}}, *_]}:
                return _paired(tokens, values)
            case {
                "choices": [{"logprobs": {"tokens": list(tokens), "token_logprobs": list(values)}}, *_],
                "usage": {"prompt_tokens": int(count)},
            } if len(tokens) >= count:
                return _paired(tokens[:count], values[:count])
    return []


def _spelling(token_id: str, text: str) -> str:
    """Tokens that are only a part of a character all decode alike."""
    return text if text and "\ufffd" not in text else f"token_id:{token_id}"


def _paired(tokens: list[Any], values: list[Any]) -> Scored:
    pairs = [{"token": token, "logprob": value} for token, value in zip(tokens, values, strict=True)]
    return [(each.token, each.logprob) for each in _TOKENS.validate_python(pairs[1:])]
