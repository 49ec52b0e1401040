"""Replies of models that run on our own hardware."""

from caltrop_core.endings import Status
from caltrop_core.engines.chat import Reply, Sampling


def written(request_id: str, text: str, *, stopped: bool, read: int, tokens: int, seconds: float) -> Reply:
    status = Status.TRUNCATED if not stopped else Status.OK if text.strip() else Status.EMPTY
    return Reply(
        request_id, text, status, prompt_tokens=read, completion_tokens=tokens, dollars=0.0, seconds=seconds
    )


def too_long(request_id: str, read: int, sampling: Sampling, *, context: int) -> Reply:
    error = f"{read} + {sampling.max_tokens} tokens exceed the context of {context}"
    return Reply(request_id, "", Status.FAILED, error=error)
