"""The `replay` engine, which serves saved replies: a ready-made scrape or rewrite."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from caltrop_core.endings import Status
from caltrop_core.engines.chat import Reply, Request, Sampling
from caltrop_core.engines.config import Model, Price
from caltrop_core.engines.engine import Engine, Worker
from caltrop_core.engines.scripts import Log, read_log
from caltrop_core.identity import identify
from caltrop_core.readers import Columns
from caltrop_core.settings import parse_settings


@dataclass(frozen=True)
class ReplayEngine(Engine):
    """Its `model` is the file, unless `options` name a `source`. They may name `columns` too."""

    abilities = frozenset()

    log: Log = field(default_factory=Log, repr=False, compare=False)

    @classmethod
    def open(cls, model: Model, folder: Path) -> Self:
        columns = parse_settings(Columns, model.options.get("columns", {}), origin=f"{model.model}: columns")
        source = str(model.options.get("source", model.model))
        return cls(model, log=read_log(source, relative_to=folder, columns=columns))

    @cached_property
    def identity(self) -> dict[str, Any]:
        return {
            "engine": "replay",
            "model": "saved replies",
            "replies": identify(sorted(a.id for a in self.log.answers.values())),
        }

    def sent(self, sampling: Sampling) -> dict[str, Any]:
        return {}

    @property
    def price(self) -> Price:
        return Price(input=0, output=0)

    def generate(
        self, requests: Sequence[Request], sampling: Sampling, keep: Callable[[Reply], None], worker: Worker
    ) -> None:
        for request in requests:
            saved = self.log.answers.get(
                request.place or identify(request.conversation.messages[-1]["content"])
            )
            keep(
                Reply(request.id, saved.text, saved.status, saved.reasoning, tool_calls=saved.tool_calls)
                if saved
                else Reply(request.id, "", Status.FAILED, error="the file has no reply to this")
            )
