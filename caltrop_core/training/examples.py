"""Conversations as tokens, labelled on the assistant's turns only."""

from typing import TypedDict

from caltrop_core.conversation import Conversation, Message
from caltrop_core.models.renderer import Renderer

UNLABELLED = -100


class Example(TypedDict):
    input_ids: list[int]
    labels: list[int]


def examples(
    renderer: Renderer, conversation: Conversation, *, ended: bool = True, limit: int | None = None
) -> list[Example]:
    """Each turn follows the very prompt that the model would get for it, so a new sequence begins wherever
    the template rewrites the turns before.

    A last turn that never `ended` gets no terminator, which would teach the student to stop midway. Nothing
    is rendered after the first sequence that is longer than `limit`.
    """
    fitted, found = renderer.fitted(conversation), list[Example]()
    turns = [index for index, message in enumerate(fitted.messages) if message["role"] == "assistant"]
    for index in turns:
        prompt, written = renderer.turn(fitted, index, ended=ended or index != turns[-1])
        goes_on = found and prompt[: len(found[-1]["input_ids"])] == found[-1]["input_ids"]
        labels = found.pop()["labels"] if goes_on else []
        labels += [UNLABELLED] * (len(prompt) - len(labels)) + written
        found.append({"input_ids": prompt + written, "labels": labels})
        if limit and len(labels) > limit:
            break
    return found


def example(renderer: Renderer, prompt: str, answer: str, *, ended: bool = True) -> Example:
    exchange = [Message(role="user", content=prompt), Message(role="assistant", content=answer)]
    return examples(renderer, Conversation(exchange), ended=ended)[0]
