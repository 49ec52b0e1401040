"""How a chat template marks reasoning, learned from what it renders."""

import os
import re
from dataclasses import dataclass

from caltrop_core.conversation import Message
from caltrop_core.models.template import CALL, SAID, THOUGHT, ChatTemplate

TAG = r"[<\[◁][^<>\[\]◁▷\s]+[>\]▷]"
_NAMED = re.compile(r"([<\[◁])/?((?:\w+:)?(?:think(?:ing)?|thought|reasoning))([>\]▷])", re.IGNORECASE)


@dataclass(frozen=True)
class ReasoningMarks:
    """A turn is `opening`, reasoning, `closing`, `lead`, and the answer."""

    opening: str
    closing: str
    # Where the answer has a channel of its own.
    lead: str = ""
    # What the template writes in place of reasoning that is not there.
    empty: str = ""

    def is_open(self, prompt: str) -> bool:
        return prompt.rstrip().endswith(self.opening.strip())

    def is_shut(self, prompt: str) -> bool:
        """Whether the prompt has ruled reasoning out."""
        return prompt.rstrip().endswith((self.closing + self.lead).strip())

    def unopened(self, prompt: str) -> str:
        """The prompt without the marks that it ends with."""
        if self.is_shut(prompt):
            prompt = prompt[: prompt.rindex((self.closing + self.lead).strip())]
        return prompt[: prompt.rindex(self.opening.strip())] if self.is_open(prompt) else prompt

    def begun(self, prompt: str, reasoning: str) -> tuple[str, str]:
        """The prompt, and what the model writes after it, up to where its answer or call begins."""
        if self.is_open(prompt):
            return prompt, reasoning + self.closing
        if reasoning:
            return self.unopened(prompt), self.opening + reasoning + self.closing
        return prompt, "" if self.is_shut(prompt) else self.empty

    def after_empty(self, turn: str) -> str:
        opening, closing = re.escape(self.opening.strip()), re.escape(self.closing.strip())
        gap = self.closing[len(self.closing.rstrip()) :]
        return re.sub(rf"\A\s*(?:{opening})?\s*{closing}(?:{gap})?", "", turn)


def marks_of(template: ChatTemplate) -> ReasoningMarks | None:
    cue = template.after_question()
    bare = template.after_question(Message(role="assistant", content=SAID)).partition(SAID)[0]
    added = bare.removeprefix(cue) if bare.startswith(cue) else ""

    # Some templates show reasoning only beside a call.
    answer = Message(role="assistant", content=SAID, reasoning=THOUGHT)
    for turn in (answer, answer | {"content": "", "tool_calls": [CALL]}):
        before, shown, after = template.after_question(turn).partition(THOUGHT)
        closing = re.match(f"(?s).+(?={SAID})" if turn is answer else rf"\s*{TAG}", after)
        opening = before.removeprefix(cue)
        if not before.startswith(cue) or not opening.strip():
            opening = "".join(re.findall(rf"{TAG}\w*\s*\Z", before))
        if shown and opening and closing:
            if opening.strip() in bare:
                return ReasoningMarks(opening, closing[0], empty=added)
            return ReasoningMarks(opening, closing[0].removesuffix(added), lead=added)

    # Others never show it, but open it in their cue, or name its tags to cut it from earlier turns.
    opened = cue[len(os.path.commonprefix([cue, bare])) :]  # noqa: RUF071
    if tag := re.fullmatch(r"\s*(<)(\w+)(>)\s*", opened) or _NAMED.search(template.source):
        left, name, right = tag.groups()
        return ReasoningMarks(f"{left}{name}{right}\n", f"\n{left}/{name}{right}\n\n", empty=added)
    return ReasoningMarks("<|channel>thought\n", "\n<channel|>") if "<channel|>" in template.source else None
