"""Replies of models that run on our own hardware, as they are written."""

import math
import random
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from caltrop_core.conversation import Function, ToolCall
from caltrop_core.endings import Status, status_of
from caltrop_core.engines.chat import Reply, Request, Sampling
from caltrop_core.errors import InputError
from caltrop_core.identity import identify
from caltrop_core.models.openings import OpeningTokens, Vocabulary
from caltrop_core.models.renderer import Renderer

# Reasoning is written in passes of growing length, so that no room is held for tokens that never come.
FIRST_PASS_TOKENS = 512
# No mark is longer, with the space around it.
_MARK_LENGTH = 64


class Draft:
    """One reply's tokens so far. It follows the template's marks, to count reasoning and answer apart."""

    def __init__(
        self, request: Request, prompt: list[int], renderer: Renderer, max_tokens: int, reasoning_tokens: int
    ) -> None:
        self.request, self.prompt, self.draws = request, prompt, random.Random(request.seed)
        self.written: list[int] = []
        self._renderer, self._max_tokens, self._reasoning_tokens = renderer, max_tokens, reasoning_tokens
        self._stop: int | None = None
        self._thoughts: list[str] = []
        # The part that is being written, and where it began, in tokens and in characters.
        self._part: Literal["reasoning", "undecided", "answer"] = "answer"
        self._token = self._character = 0
        cue = renderer.decode(prompt[-_MARK_LENGTH:])
        if (marks := renderer.marks) and not marks.is_shut(cue):
            self._part = "reasoning" if marks.is_open(cue) else "undecided"

    @property
    def tokens(self) -> list[int]:
        return self.prompt + self.written

    @property
    def allowed(self) -> list[int]:
        """The only tokens that may come next, if there is such a limit."""
        return []

    @property
    def room(self) -> int:
        """The most tokens to write in the next pass. None are left once the reply has ended."""
        length, most = len(self.written), self._reasoning_tokens + self._max_tokens
        if self._stop is not None or (self._part == "reasoning" and length >= self._reasoning_tokens):
            return 0
        if self._part == "answer":
            return min(most, self._token + self._max_tokens) - length
        return min(most - length, max(self._max_tokens, FIRST_PASS_TOKENS, length))

    def add(self, tokens: Iterable[int]) -> None:
        """What comes after the reply's end is left out."""
        for token in tokens:
            if not self.room:
                return
            if token in self._renderer.stops:
                self._stop = token
            else:
                self.written.append(token)
                self._follow()

    def _follow(self) -> None:
        renderer, marks = self._renderer, self._renderer.marks
        if not marks or self._part == "answer":
            return
        opening, closing, lead = marks.opening.strip(), marks.closing.strip(), marks.lead.strip()
        if self._part == "reasoning":
            if not renderer.holds(
                self.written[max(self._token, len(self.written) - _MARK_LENGTH) :], closing
            ):
                return
            thought = self._text.rpartition(closing)[0]
            self._thoughts.append(thought)
            self._begin("undecided", after=thought + closing)
        text = self._text
        gap, start = text[: len(text) - len(text.lstrip())], text.lstrip().rstrip("\ufffd")
        if start.startswith(opening) and renderer.holds(self.written[self._token :], opening):
            self._begin("reasoning", after=gap + opening)
        elif lead and start.startswith(lead):
            self._begin("answer", after=gap + lead)
        elif len(text) > _MARK_LENGTH or not (opening.startswith(start) or lead.startswith(start)):
            self._part = "answer"
            del self.written[self._token + self._max_tokens :]
        elif text == gap and self._thoughts:
            self._token = len(self.written)

    def _begin(self, part: Literal["reasoning", "undecided", "answer"], *, after: str) -> None:
        self._part, self._token, self._character = part, len(self.written), self._character + len(after)

    @property
    def _text(self) -> str:
        return self._renderer.decode(self.written)[self._character :]

    def reply(self, seconds: float) -> Reply:
        asked, text, thoughts, calls = self.request.conversation, self._text, self._thoughts, list[Function]()
        if self._part == "reasoning":
            text, thoughts = "", [*thoughts, text]
        elif self._character:
            text = text.lstrip("\n")
        if (
            text
            and self._stop is not None
            and (asked.tools or any("tool_calls" in m for m in asked.messages))
        ):
            text, calls = self._renderer.calls(asked, self.prompt, [*self.written, self._stop], text)
        return Reply(
            self.request.id,
            text.removesuffix(self._renderer.tail),
            status_of("length" if self._stop is None else "stop", has_content=bool(text.strip() or calls)),
            reasoning="\n\n".join(thought.strip() for thought in thoughts).strip() or None,
            prompt_tokens=len(self.prompt),
            completion_tokens=len(self.written) + (self._stop is not None),
            dollars=0.0,
            seconds=seconds,
            tool_calls=tuple(
                ToolCall(id=f"call_{identify([self.request.id, number])}", type="function", function=function)
                for number, function in enumerate(calls)
            ),
        )


class Continuation(Draft):
    """Starts from before the token in which an opening ends, and has the model write that part again."""

    def __init__(self, request: Request, renderer: Renderer, vocabulary: Vocabulary, max_tokens: int) -> None:
        opening = OpeningTokens(renderer, request.conversation, request.endings)
        self._kept, self._rest = opening.cut_back()
        super().__init__(request, opening.prompt + self._kept, renderer, max_tokens, 0)
        self._part, self._vocabulary = "answer", vocabulary

    @property
    def allowed(self) -> list[int]:
        return self._vocabulary.fitting(self._rest) if self._rest else []

    def _follow(self) -> None:
        if self._rest:
            self._rest = self._vocabulary.after(self._rest, self.written[-1])

    @property
    def _text(self) -> str:
        # Decoded alone, a token may lose its leading space.
        renderer, opening = self._renderer, self.request.conversation.messages[-1]["content"]
        known = renderer.decode(renderer.answer(opening)[:-1])
        return renderer.decode(self._kept + self.written)[len(known) :]


class Weighing:
    """One opening's tokens, and the log-probability of each ending once that is found."""

    def __init__(self, request: Request, renderer: Renderer) -> None:
        opening = OpeningTokens(renderer, request.conversation, request.endings)
        self.request, self.stem, self.branches = request, opening.stem, opening.branches
        self.logprobs = [0.0] * len(self.branches)


def _spare(context: int | None, read: int, written: int) -> float:
    if context and read + written > context:
        raise InputError(f"{read} + {written} tokens exceed the context of {context}")
    return context - read - written if context else math.inf


def weigh_endings(
    requests: Sequence[Request],
    keep: Callable[[Reply], None],
    *,
    weigh: Callable[[list[Weighing]], Iterable[Weighing]],
    renderer: Renderer,
    context: int | None,
) -> None:
    """`weigh` fills in each weighing, and yields it."""
    weighings = []
    for request in requests:
        try:
            weighing = Weighing(request, renderer)
            # vLLM scores a text only by writing a token after it.
            _spare(context, len(weighing.stem), max(map(len, weighing.branches)) + 1)
        except InputError as error:
            keep(Reply(request.id, "", Status.FAILED, error=str(error)))
        else:
            weighings.append(weighing)
    clock = time.perf_counter()
    for weighing in weigh(weighings) if weighings else ():
        started, clock = clock, time.perf_counter()
        keep(
            Reply(
                weighing.request.id,
                "",
                Status.OK,
                prompt_tokens=len(weighing.stem) + sum(map(len, weighing.branches)),
                completion_tokens=0,
                dollars=0.0,
                seconds=clock - started,
                logprobs=list(zip(weighing.request.endings, weighing.logprobs, strict=True)),
            )
        )


def answer(
    requests: Sequence[Request],
    sampling: Sampling,
    keep: Callable[[Reply], None],
    *,
    write: Callable[[list[Draft]], Iterable[Draft]],
    renderer: Renderer,
    context: int | None,
    reasoning_tokens: int,
) -> None:
    """`write` makes one pass: it adds to each draft, and yields it."""
    drafts, vocabulary = list[Draft](), Vocabulary(renderer)
    for request in requests:
        try:
            if request.endings:
                draft: Draft = Continuation(request, renderer, vocabulary, sampling.max_tokens)
                _spare(context, len(draft.prompt), sampling.max_tokens)
            else:
                prompt = renderer.prompt(request.conversation)
                spare = min(_spare(context, len(prompt), sampling.max_tokens), reasoning_tokens)
                draft = Draft(request, prompt, renderer, sampling.max_tokens, int(spare))
        except InputError as error:
            keep(Reply(request.id, "", Status.FAILED, error=str(error)))
        else:
            drafts.append(draft)
    clock = time.perf_counter()
    while drafts:
        for draft in write(drafts):
            if not draft.room:
                # Drafts are written together, so each is charged the time since the last one ended.
                started, clock = clock, time.perf_counter()
                keep(draft.reply(clock - started))
        drafts = [draft for draft in drafts if draft.room]
