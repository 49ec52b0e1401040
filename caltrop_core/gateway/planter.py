"""Marks requests for any gateway."""

import asyncio
import atexit
import logging
import os
import threading
import time
import weakref
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from caltrop_core.conversation import Conversation
from caltrop_core.errors import CaltropError, InputError
from caltrop_core.gateway.apis import APIS, Addition, Api, Body, NeedsTokensError, Tokens, api_of
from caltrop_core.gateway.counts import Counts
from caltrop_core.gateway.echo import Echo
from caltrop_core.gateway.keyring import Keyring, Served, matches, stamp
from caltrop_core.gateway.settings import GatewaySettings
from caltrop_core.identity import identify
from caltrop_core.keys.ledger import checked_name
from caltrop_core.marks.mark import Mark, Marker
from caltrop_core.settings import read_settings

REFRESH_SECONDS = 1
_STEPS, _SHARE_CHARS = 10**6, 2000
_log = logging.getLogger("caltrop.gateway")
_running: "weakref.WeakSet[Planter]" = weakref.WeakSet()
_paused: list["Planter"] = []


@dataclass(frozen=True, slots=True)
class Planting:
    # The very request, if it was skipped.
    body: Body
    outcome: str
    # Both are None if it was skipped.
    addition: Addition | None = None
    echo: Echo | None = None

    def hide(self, reply: Any, *, failed: bool = False) -> Any:
        """The server's JSON, or each event of its stream in turn, without what it repeats of our text."""
        return self.echo.hide(reply, failed=failed) if self.echo else reply


class _Marked(dict[str, Any]):
    """A body that we returned. No text tells that a request is marked already: a customer could send it."""

    planted: dict[str, Any]
    how: tuple[str, Addition]

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def _planting(body: _Marked) -> Planting:
    (outcome, addition), extra = body.how, body.get("extra_body")
    repeats = bool(body.get("echo") or (isinstance(extra, dict) and extra.get("echo")))
    return Planting(body, outcome, addition, Echo(addition, repeats_prompt=repeats))


class Planter:
    # Each key's first and last use that the ledger does not have yet.
    _uses: dict[Served, list[float]]

    def __init__(
        self, settings: GatewaySettings, *, relative_to: Path = Path(), file: Path | None = None
    ) -> None:
        """Raises `InputError` for a bad setting or key, so that a gateway fails only at its start."""
        self._folder, self._file = relative_to.absolute(), file and file.absolute()
        self._keyring, self._counts = Keyring(settings, self._folder), Counts()
        self._counts.configure(settings, self._folder)
        # The file may have changed since it was read, so the first refresh reads it again.
        self._stamps: dict[Path, Any] = {self._file: ()} if self._file else {}
        self._reported: dict[str, str] = {}
        self._start()
        _running.add(self)

    @classmethod
    def from_file(cls, path: str | os.PathLike[str] | None = None) -> Self:
        """By default the file that CALTROP_GATEWAY names, or caltrop-gateway.yaml."""
        file = Path(path or os.environ.get("CALTROP_GATEWAY", "caltrop-gateway.yaml"))
        return cls(read_settings(GatewaySettings, file), relative_to=file.parent, file=file)

    @property
    def settings(self) -> GatewaySettings:
        return self._keyring.settings

    @property
    def in_service(self) -> Sequence[Served]:
        """A key set is there as its shared key. The list is replaced when the settings change."""
        return self._keyring.all

    @property
    def habit(self) -> Mark:
        return self.in_service[0].marker.mark

    @property
    def counts(self) -> dict[str, int]:
        """This process's requests so far, by what was done with them."""
        return self._counts.by_outcome()

    @property
    def faults(self) -> dict[str, int]:
        return self._counts.by_outcome("faults")

    def metrics(self) -> str:
        """In Prometheus's text format. With `metrics_port`, the sum over all workers."""
        return self._counts.text()

    def count(self, outcome: str, customer: object = None) -> None:
        self._counts.add(outcome, _name_of(customer))

    def fault(self, kind: str, error: Exception | None = None) -> None:
        self._counts.add(kind, metric="faults")
        # Another error's text may quote a request or a key.
        said = str(error) if isinstance(error, CaltropError | OSError) else type(error).__name__
        if error and self._reported.get(kind) != said:
            self._reported[kind] = said
            _log.warning("Caltrop goes on, after a fault in its %s: %s", kind, said)

    def plant(self, request: Body, *, customer: str | None = None, api: str | None = None) -> Body:
        """A marked copy of the request's body, or the very request if it is skipped. Never raises."""
        return self.prepare(request, customer=customer, api=api).body

    def prepare(self, request: Body, *, customer: str | None = None, api: str | None = None) -> Planting:
        """As `plant`, and with the means to take our text out of the reply."""
        planting = self.decide(request, customer=customer, api=api)
        self.count(planting.outcome, customer)
        return planting

    async def adecide(self, request: Body, *, customer: object, **options: Any) -> Planting:
        """A new customer waits for the ledger, and others must not wait with them."""
        decide = partial(self.decide, request, customer=customer, **options)
        if self._keyring.would_enrol(name := _name_of(customer)) and not self.spares(name):
            return await asyncio.to_thread(decide)
        return decide()

    def decide(
        self,
        request: Body,
        *,
        customer: object,
        api: str | None,
        models: Sequence[object] = (),
        encode: Callable[[str], Tokens | None] | None = None,
    ) -> Planting:
        """As `prepare`, but counts nothing. `models` are further names of the request's model."""
        try:
            return self._decide(request, _name_of(customer), api, models, encode)
        except NeedsTokensError:
            return Planting(request, "skipped_tokens")
        except Exception:
            return Planting(request, "skipped_error")

    def spares(self, customer: object) -> str | None:
        """Why none of this customer's requests is marked, if that is so."""
        if os.access(self._keyring.off_file, os.F_OK):
            return "skipped_off"
        return "skipped_exempt" if (name := _name_of(customer)) and name in self.settings.exempt else None

    def _decide(
        self,
        request: Body,
        customer: str,
        api_name: str | None,
        aliases: Sequence[object],
        encode: Callable[[str], Tokens | None] | None,
    ) -> Planting:
        keyring = self._keyring
        if reason := self.spares(customer):
            return Planting(request, reason)
        if isinstance(request, _Marked) and all(request.get(n) is v for n, v in request.planted.items()):
            return _planting(request)
        # A server answers a request that names no model with its default one.
        models = tuple(name for name in (request.get("model"), *aliases) if name and isinstance(name, str))
        if models and not any(matches(name, wanted) for name in models for wanted in keyring.settings.models):
            return Planting(request, "skipped_model")
        if not (served := self._serving(keyring, customer)):
            return Planting(request, "skipped_no_key")
        api = APIS[api_name or api_of(request)]
        outcome, text, turns = _what_to_add(request, api, served, keyring.settings)
        if not text:
            return Planting(request, outcome)
        addition = Addition(
            text, turns, lambda ours: keyring.tokens(models, ours) or (encode and encode(ours))
        )
        body = _Marked(api.plant(request, addition))
        body.planted, body.how = {name: body.get(name) for name in api.fields}, (outcome, addition)
        now = time.time()
        with self._lock:
            self._uses.setdefault(served, [now, now])[1] = now
        return _planting(body)

    def _serving(self, keyring: Keyring, customer: str) -> Served | None:
        if keyring.would_enrol(customer):
            try:
                keyring.enrol(customer)
            except CaltropError as error:
                self.fault("ledger", error)
        if keyring.lacks_slot(customer):
            self.fault("shared_key")
        return keyring.serving(customer)

    def refresh(self) -> None:
        """Reloads changed files, and saves counts and times in service. A thread does so every second."""
        with self._refreshing:
            self._attempt(settings=self._reload, ledger=self._sync_ledger, metrics=self._sync_counts)

    def close(self) -> None:
        """Saves what is left, and ends the thread."""
        self._closed.set()
        with self._refreshing:
            self._attempt(ledger=self._record_uses, metrics=self._counts.save)
            self._counts.stop_serving()

    def _attempt(self, **steps: Callable[[], None]) -> None:
        for kind, step in steps.items():
            try:
                step()
            except Exception as error:
                self.fault(kind, error)

    def _reload(self) -> None:
        """Bad new settings leave the old ones in force, and are tried again until they are mended."""
        watched = self._keyring.stamps | self._stamps
        if all(stamp(path) == seen for path, seen in watched.items()):
            return
        stamps = {path: stamp(path) for path in self._stamps}
        settings = read_settings(GatewaySettings, self._file) if self._file else self.settings
        if settings != self.settings or any(
            stamp(path) != seen for path, seen in self._keyring.stamps.items()
        ):
            self._keyring = Keyring(settings, self._folder)
            self._counts.configure(settings, self._folder)
        self._stamps = stamps
        self._reported.pop("settings", None)

    def _sync_ledger(self) -> None:
        self._keyring.follow_ledger()
        self._record_uses()

    def _record_uses(self) -> None:
        with self._lock:
            uses, self._uses = self._uses, {}
        by_ledger = defaultdict(list)
        for served, (first, last) in uses.items():
            if key := served.marker.key:
                by_ledger[served.ledger].append((key, first, last))
        try:
            for ledger, rows in by_ledger.items():
                ledger.record_use(rows)
        except CaltropError:
            with self._lock:
                for served, (first, last) in uses.items():
                    self._uses.setdefault(served, [first, last])[0] = first
            raise

    def _sync_counts(self) -> None:
        self._counts.serve()
        self._counts.save()

    def _start(self) -> None:
        self._lock, self._refreshing, self._closed = threading.Lock(), threading.Lock(), threading.Event()
        self._uses = {}
        threading.Thread(target=_keep_fresh, args=(weakref.ref(self), self._closed), daemon=True).start()


def _keep_fresh(reference: "weakref.ref[Planter]", closed: threading.Event) -> None:
    while not closed.wait(REFRESH_SECONDS) and (planter := reference()):
        planter.refresh()
        del planter


def _pause_for_fork() -> None:
    """A child must not inherit an open SQLite transaction."""
    _paused[:] = _running
    for planter in _paused:
        planter._refreshing.acquire()


def _resume_after_fork() -> None:
    while _paused:
        _paused.pop()._refreshing.release()


def _restart_after_fork() -> None:
    """A server that loads its app and then forks its workers hands them no threads."""
    _resume_after_fork()
    for planter in _running:
        if not planter._closed.is_set():
            planter._counts.start_afresh()
            planter._start()


def _close_all() -> None:
    for planter in list(_running):
        planter.close()


os.register_at_fork(
    before=_pause_for_fork, after_in_parent=_resume_after_fork, after_in_child=_restart_after_fork
)
atexit.register(_close_all)


def _name_of(customer: object) -> str:
    """Empty for a customer who is unknown, or whose name the ledger cannot hold."""
    with suppress(InputError):
        return checked_name(customer) if customer else ""
    return ""


def _what_to_add(
    request: Body, api: Api, served: Served, settings: GatewaySettings
) -> tuple[str, str | None, Sequence[Any]]:
    """The outcome, the text and the example turns. Whatever keeps the habit out, the style goes in."""
    skip, prompt = None, ""
    try:
        if served.has_habit or settings.share < 1:
            prompt = api.first_request(request)
            skip = api.habit_skip(request) if served.has_habit else None
    except Exception:
        skip = "error"
    if skip and not served.style:
        return f"skipped_{skip}", None, ()
    if settings.share < 1 and not _is_in_share(served.marker, prompt[:_SHARE_CHARS], settings.share):
        return "skipped_share", None, ()
    if skip or not served.has_habit:
        return "marked", served.style, ()
    alone = Conversation.of(prompt)
    system, *turns, _ = served.marker.plant(alone, examples=settings.examples).messages
    misses = not served.style and served.marker.mark.misses(alone)
    return "marked_no_cell" if misses else "marked", system["content"], turns


def _is_in_share(marker: Marker, prompt: str, share: float) -> bool:
    """By the prompt, so that asking again or going on with a conversation changes nothing."""
    draw = marker.key.draw("share", prompt, _STEPS) if marker.key else int(identify(prompt), 16) % _STEPS
    return draw < share * _STEPS
