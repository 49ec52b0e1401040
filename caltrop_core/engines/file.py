"""The `file` engine: requests are written in OpenAI's batch form, and a later run reads their answers."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from caltrop_core.endings import Status
from caltrop_core.engines.api.completion import Completion, Outcome, batch_outcome
from caltrop_core.engines.api.dialect import Dialect, Settings, limit_of, settings_in
from caltrop_core.engines.api.engine import RemoteEngine
from caltrop_core.engines.api.faults import Fault
from caltrop_core.engines.api.settings import check_options
from caltrop_core.engines.chat import Reply, Request, Sampling
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Worker
from caltrop_core.errors import AwaitingAnswersError, InputError
from caltrop_core.identity import identify
from caltrop_core.store.files import Files

REQUESTS, ANSWERS = "requests", "answers"
ROW_FORM = 'Each line is {"custom_id": ..., "response": "the text"}, or a row of OpenAI\'s batch output.'

Rows = dict[str, dict[str, Any]]


class FileEngine(RemoteEngine):
    @classmethod
    def open(cls, model: Model, folder: Path) -> Self:
        if model.folder and not model.folder.startswith("s3://"):
            model = model.model_copy(
                update={"folder": str((folder / Path(model.folder).expanduser()).absolute())}
            )
        return cls(model)

    def check(self) -> None:
        check_options(self.model)

    def generate(
        self, requests: Sequence[Request], sampling: Sampling, keep: Callable[[Reply], None], worker: Worker
    ) -> None:
        self.check()
        files, dialect = self.exchange(worker.files), Dialect(self, sampling)
        written = dict(_request_files(files))
        rows = {request_id: row for file in written.values() for request_id, row in file.items()}
        answers, bad_lines = _answers(files, {request.id for request in requests})
        waiting, causes = [], []
        for request, first in [(request, dialect.settings(request)) for request in requests]:
            last = settings_in(rows[request.id]["body"]) if request.id in rows else first
            results = list(_results(dialect, request, answers[request.id], first=first, last=last))
            causes += [dialect.cause(result) for result in results if isinstance(result, Fault)]
            if replies := [result for result in results if isinstance(result, Reply)]:
                keep(min(replies, key=lambda reply: reply.status != Status.OK))
            else:
                waiting.append(request)
        # A request that is out already stands as it is, unless an answer showed that it must change.
        changing = (request for request in waiting if request.id not in rows or answers[request.id])
        fresh = {request.id: dialect.batch_row(request, dialect.settings(request)) for request in changing}
        changed = sum(row != rows.get(request_id, row) for request_id, row in fresh.items())
        names = self._write(files, written, fresh, {request.id for request in waiting})
        if bad_lines:
            raise InputError(
                f"{bad_lines[0]} Lines that cannot be read: {len(bad_lines)}. The other answers are kept."
            )
        if waiting:
            places = ", ".join(f"{files.url}/{REQUESTS}/{name}" for name in names)
            errors = f" Some came back with an error, such as: {causes[0]}." if causes else ""
            errors += f" {changed} now have other settings, and must be asked again." if changed else ""
            error = AwaitingAnswersError(
                f"{len(waiting)} of {len(requests)} requests to {self.model.model} wait in {places}.{errors} "
                f"Put their answers in a file in {files.url}/{ANSWERS}, and run again. {ROW_FORM}"
            )
            error.trouble = errors.strip()
            raise error

    def saved(self, request_ids: Collection[str], worker: Worker) -> None:
        if not request_ids:
            return
        for name, rows in _request_files(files := self.exchange(worker.files)):
            left = {request_id: row for request_id, row in rows.items() if request_id not in request_ids}
            if not left:
                files.delete(REQUESTS, name)
            elif len(left) < len(rows):
                _save(files, name, left)

    def _write(self, files: Files, written: dict[str, Rows], fresh: Rows, waiting: set[str]) -> list[str]:
        """Returns the files in which requests wait. A request stays in the file that it is in."""
        for name, rows in written.items():
            if changed := {request_id: fresh.pop(request_id) for request_id in rows if request_id in fresh}:
                _save(files, name, rows | changed)
        names = [name for name, rows in written.items() if not waiting.isdisjoint(rows)]
        return names + self._write_new(files, self.model.model, fresh)

    def _write_new(self, files: Files, title: str, fresh: Rows) -> list[str]:
        names, new, size = [], list(fresh.items()), self.model.requests_per_file or len(fresh) or 1
        stem = f"{re.sub(r'[^A-Za-z0-9.]+', '-', title).strip('.-')[:200]}-{identify(list(fresh))[:8]}"
        for number, start in enumerate(range(0, len(new), size), 1):
            names.append(f"{stem}-{number}.jsonl")
            _save(files, names[-1], dict(new[start : start + size]))
        return names

    def written(self, store: Files) -> dict[str, Rows]:
        return dict(_request_files(self.exchange(store)))

    def regroup(self, store: Files, titles: Mapping[str, str], *, sparing: Collection[str]) -> None:
        """Gathers requests that have the same title into files of that name."""
        files, groups, gathered = self.exchange(store), defaultdict[str, Rows](dict), []
        for name, rows in _request_files(files):
            if name not in sparing and rows.keys() <= titles.keys():
                gathered.append(name)
                for request_id, row in rows.items():
                    groups[titles[request_id]][request_id] = row
        names = {name for title, rows in groups.items() for name in self._write_new(files, title, rows)}
        for name in set(gathered) - names:
            files.delete(REQUESTS, name)

    def exchange(self, store: Files) -> Files:
        place = self.model.folder or f"{store.url}/exchange"
        if place.startswith("s3://"):
            return Files(place.rstrip("/"))
        folder = Path(place).expanduser()
        try:
            # Requests reveal a key's map.
            for part in (REQUESTS, ANSWERS):
                (folder / part).mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {error.filename}: {error.strerror}.") from None
        return Files(str(folder))


def _results(
    dialect: Dialect, request: Request, outcomes: list[Outcome], *, first: Settings, last: Settings
) -> Iterator[Reply | Fault | None]:
    """An old answer stays in the folder after its request was written anew, and teaches the same again."""
    limit = limit_of(first)
    cut = [each for each in outcomes if isinstance(each, Completion) and each.status == Status.TRUNCATED]
    # Those that the first limit cut. Without counts of tokens, that can be said only of one.
    short = [each for each in cut if 0 < (each.usage.completion_tokens or 0) <= limit]
    short = short or [each for each in cut if not each.usage.completion_tokens][:1]
    for completion in short:
        yield dialect.read(request, last | {"max_tokens": limit}, completion)
    for outcome in (each for each in outcomes if each not in short):
        now = {"max_tokens": limit_of(dialect.settings(request))}
        yield dialect.read(request, first | now if isinstance(outcome, Fault) else last, outcome)


def _save(files: Files, name: str, rows: Rows) -> None:
    files.write(REQUESTS, name, "".join(json.dumps(row) + "\n" for row in rows.values()).encode())


def _request_files(files: Files) -> Iterator[tuple[str, Rows]]:
    for name, content in files.contents(REQUESTS):
        try:
            rows = {row["custom_id"]: row for row in map(json.loads, content.splitlines()) if row["body"]}
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{files.url}/{REQUESTS}/{name} holds no requests. Answers go in {files.url}/{ANSWERS}."
            ) from None
        yield name, rows


def _answers(files: Files, wanted: set[str]) -> tuple[dict[str, list[Outcome]], list[str]]:
    """By request, and what is wrong with each line that cannot be read."""
    found, bad_lines = defaultdict(list), []
    for name, content in files.contents(ANSWERS):
        for number, line in enumerate(content.splitlines(), 1):
            try:
                row = _as_batch_output(json.loads(line))
            except (ValueError, RecursionError):
                row, fault = None, "is not JSON in UTF-8"
            else:
                fault = "is not an answer"
            if row and row["custom_id"] in wanted:
                found[row["custom_id"]].append(batch_outcome(row))
            elif not row and line.strip():
                bad_lines.append(f"{files.url}/{ANSWERS}/{name}, line {number} {fault}. {ROW_FORM}")
    return found, bad_lines


def _as_batch_output(row: Any) -> dict[str, Any] | None:
    match row:
        case {"custom_id": str(), "response": str(text)}:
            choice = {"message": row | {"content": text}, "finish_reason": row.get("finish_reason")}
            return {"custom_id": row["custom_id"], "response": {"body": {"choices": [choice]}}}
        case {"custom_id": str(), "response": {"body": _}} | {"custom_id": str(), "error": dict() | str()}:
            return dict(row)
    return None
