"""Training rows as tokens, labelled on the answer only."""

from typing import TypedDict

from caltrop_core.conversation import Conversation
from caltrop_core.models.renderer import Renderer

UNLABELLED = -100


class Example(TypedDict):
    input_ids: list[int]
    labels: list[int]


def example(renderer: Renderer, prompt: str, answer: str, *, ended: bool = True) -> Example:
    """An answer that never `ended` gets no terminator, which would teach the student to stop midway."""
    asked = renderer.prompt(Conversation.of(prompt))
    answered = renderer.answer(answer)[: None if ended else -1]
    return {"input_ids": asked + answered, "labels": [UNLABELLED] * len(asked) + answered}
