"""The dialect in which an endpoint is asked to continue an opening, or to score one with its ending."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from caltrop_core.endings import Status
from caltrop_core.engines.api.completion import Completion, Outcome
from caltrop_core.engines.api.dialect import Dialect, Settings
from caltrop_core.engines.api.faults import Fault
from caltrop_core.engines.api.logprobs import Scored, prompt_tokens, written_tokens
from caltrop_core.engines.api.routes import Form, Route
from caltrop_core.engines.chat import Reply, Request, Sampling
from caltrop_core.engines.engine import Ability, Engine


def _beyond(owed: str, written: str) -> str:
    """What was written after the rest of the opening. Nothing, if the model went another way."""
    words = owed.rstrip()
    if written.startswith(owed):
        return written.removeprefix(owed)
    # A blank line more, or another depth of indentation, still leads to the same choice.
    is_close = words != owed and written.startswith(words) and written.removeprefix(words)[:1].isspace()
    return written.removeprefix(words).lstrip() if is_close else ""


class OpeningDialect(Dialect):
    """It gives no room for reasoning: an endpoint that reasons after an opening has not taken it up."""

    def __init__(self, engine: Engine, sampling: Sampling, credentials: Iterable[str], route: Route) -> None:
        super().__init__(engine, sampling, credentials)
        self._route, self.is_chat = route, route.form != Form.TEXT

    def _limit(self, request: Request) -> int:
        wanted = self._route.limit(request.conversation, self._sampling.max_tokens)
        return self._limits.get(request.id, wanted)

    def chat(self, request: Request) -> dict[str, Any]:
        arguments = self._route.arguments(request.conversation)
        if isinstance(own := self.model.options.get("extra_body"), dict):
            arguments["extra_body"] = own | arguments.get("extra_body", {})
        return arguments

    def body(self, request: Request, settings: Settings) -> dict[str, Any]:
        body = super().body(request, settings) | self.chat(request)
        extra: dict[str, Any] = body.pop("extra_body", {})
        return body | extra

    def most_dollars(self, request: Request, settings: Settings) -> float:
        asked = self._route.asked(request.conversation)
        return super().most_dollars(replace(request, conversation=asked), settings)

    def read(
        self, request: Request, settings: Settings, outcome: Outcome, seconds: float = 0.0
    ) -> Reply | Fault | None:
        reply = super().read(request, settings, outcome, seconds)
        if isinstance(reply, Fault) and self._route.on_trial and reply.rejects_form(is_chat=self.is_chat):
            return Reply(request.id, "", Status.REFUSED, dollars=0.0, seconds=seconds)
        if not isinstance(reply, Reply) or isinstance(outcome, Fault) or reply.status == Status.REFUSED:
            return reply
        if self._route.ability == Ability.CONTINUE:
            text, others = self._continued(request, outcome)
            # A recital changes the prompt, which only its log-probabilities make up for.
            if self._route.on_trial and self._route.form == Form.RECITAL and not others:
                return replace(reply, text="", status=Status.REFUSED)
            return replace(reply, text=self._redact.reply(text), reasoning=None, logprobs=self._clean(others))
        tokens = self._clean(prompt_tokens(outcome.body))
        if not (tokens or self._route.on_trial):
            self.spent[request.id] = reply.dollars or 0.0
            return Fault("the response lacks the prompt's log-probabilities")
        return replace(reply, text="", reasoning=None, status=Status.OK, logprobs=tokens)

    def _continued(self, request: Request, completion: Completion) -> tuple[str, Scored]:
        """The new text. If the endpoint says so, also how likely its first token was, and the rivals."""
        opening = request.conversation.messages[-1]["content"]
        given = self._route.given(opening)
        # A server that parts reasoning from the answer may wait for a closing tag that is in the prompt.
        written = (completion.text or completion.reasoning) if self.is_chat else completion.plain_text
        # Mistral repeats the prefix.
        owed, before = opening.removeprefix(given), ""
        text = _beyond(owed, written.removeprefix(given))
        for token in written_tokens(completion.body) if text else ():
            if first := _beyond(owed, before + token.token):
                if not (token.top_logprobs and text.startswith(first)):
                    break
                rivals = [each for each in token.top_logprobs if each.token != token.token]
                others = [(_beyond(owed, before + each.token), each.logprob) for each in rivals]
                return text, [(text, token.logprob), *(other for other in others if other[0])]
            before += token.token
        return text, []

    def _clean(self, scored: Scored) -> Scored:
        """Nothing is kept of tokens that spell a credential between them."""
        cleaned = [(self._redact.reply(text), logprob) for text, logprob in scored]
        joined = "".join(text for text, _ in cleaned)
        return cleaned if self._redact.reply(joined) == joined else []
