"""The keys that one version of the gateway's settings puts into service."""

import os
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from caltrop_core.conversation import Conversation
from caltrop_core.errors import InputError
from caltrop_core.gateway.apis import Tokens
from caltrop_core.gateway.settings import GatewaySettings
from caltrop_core.habits.habit import load_habit
from caltrop_core.keys.files import design_of, load_key_file
from caltrop_core.keys.key_set import KeySet
from caltrop_core.keys.ledger import Ledger
from caltrop_core.marks.key import Key
from caltrop_core.marks.mark import Mark, Marker

if TYPE_CHECKING:
    from tokenizers import Tokenizer

# A new customer's first request waits for the ledger no longer than this.
_WAIT_SECONDS = 2
_CUSTOMERS_IN_MEMORY = 20_000
Stamp = tuple[int, ...] | None


def stamp(path: Path) -> Stamp:
    with suppress(OSError, ValueError):
        found = path.stat()
        return found.st_ino, found.st_size, found.st_ctime_ns
    return None


def matches(model: str, pattern: str) -> bool:
    return fnmatchcase(model.casefold(), pattern.casefold())


@dataclass(frozen=True, eq=False)
class Served:
    marker: Marker
    ledger: Ledger
    # Derived once, and not for each request.
    style: str | None
    has_habit: bool


class Keyring:
    def __init__(self, settings: GatewaySettings, folder: Path) -> None:
        """Raises `InputError` for a bad setting or key."""
        self.settings, self._folder = settings, folder
        self.stamps: dict[Path, Stamp] = {}
        self.off_file = str(folder / Path(settings.off_file).expanduser())
        self._named = None
        if settings.habit or not (settings.key or settings.customers):
            self._watch(habit := settings.habit or "version-first-keyed")
            self._named = load_habit(habit, relative_to=folder)
        self._designs: dict[str, tuple[Mark, bool]] = {}
        self._keys: KeySet | None = None
        self._own = {name: self._load(source, name) for name, source in settings.customers.items()}
        self.default = None if self._own and not settings.key else self._load(settings.key, None)
        self.all = [*filter(None, [self.default]), *self._own.values()]
        self._tokenizers = {pattern: self._tokenizer(file) for pattern, file in settings.tokenizers.items()}
        self.tokens = lru_cache(_CUSTOMERS_IN_MEMORY)(self._tokens)
        self._derived = lru_cache(_CUSTOMERS_IN_MEMORY)(self._derive)
        self._slots: dict[str, int] = {}
        self._given_out, self._can_enrol = 0, False
        self.follow_ledger()

    def _watch(self, source: str) -> Path:
        path = self._folder / Path(source).expanduser()
        self.stamps[path] = stamp(path)
        return path

    def _load(self, source: str | None, customer: str | None) -> Served:
        named = self.settings.ledger and self._folder / Path(self.settings.ledger).expanduser()
        ledger = Ledger(Ledger.of(self._watch(source or "none"), named).path.absolute(), _WAIT_SECONDS)
        held = load_key_file(source, relative_to=self._folder) if source else None
        if held and held.public_example:
            raise InputError(f"The key {held.id} is a public example. Make your own with `caltrop key new`.")
        if isinstance(held, KeySet):
            if customer is not None:
                raise InputError(
                    f"{source} holds many customers' keys. Name it as `key`, not for one of them."
                )
            self._keys, held = held, held.shared
        elif held and not held.slot:
            held = held.model_copy(update={"customer": customer})
        design = held.design if held else ""
        if design not in self._designs:
            mark = self._named or design_of(held, source, relative_to=self._folder)  # type: ignore[arg-type]
            if mark.needs:
                raise InputError(
                    f"{mark.name} needs a teacher that can {min(mark.needs)}. Use it in a study."
                )
            marker = Marker(mark, held)
            planted = marker.plant(Conversation.of("Hello")).messages[0]["content"]
            self._designs[design] = mark, planted != marker.style
        return self._served(held, ledger)

    def _served(self, key: Key | None, ledger: Ledger) -> Served:
        mark, has_habit = self._designs[key.design if key else ""]
        marker = Marker(mark, key)
        return Served(marker, ledger, marker.style, has_habit)

    def _tokenizer(self, source: str) -> "Tokenizer":
        from tokenizers import Tokenizer

        path = self._watch(source)
        try:
            tokenizer = Tokenizer.from_file(os.fspath(path))
        except Exception as error:
            raise InputError(f"Cannot read {path} as a tokenizer.json: {error}") from None
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return tokenizer

    def _tokens(self, models: tuple[str, ...], text: str) -> Tokens | None:
        for pattern, tokenizer in self._tokenizers.items():
            if not models or any(matches(model, pattern) for model in models):
                return Tokens.of(
                    *(tokenizer.encode(text, add_special_tokens=add).ids for add in (True, False))
                )
        return None

    def follow_ledger(self) -> None:
        """Learns of the customers whom other processes have enrolled or rotated."""
        if self._keys and self.default:
            holders = self.default.ledger.holders(self._keys, self._given_out)
            self._slots.update(
                {customer or "": slot for slot, customer in enumerate(holders, self._given_out)}
            )
            self._given_out += len(holders)
            # Deriving a style takes longer than all the rest of a request's planting.
            for customer in holders[-_CUSTOMERS_IN_MEMORY:]:
                self.serving(customer or "")
            self._can_enrol = self.settings.enrol and self._given_out < self._keys.slots

    def would_enrol(self, customer: str) -> bool:
        return self._can_enrol and customer not in self._slots and customer not in self._own

    def enrol(self, customer: str) -> None:
        if self._keys and self.default:
            try:
                place = self.default.ledger.key_of(self._keys, customer).slot
            except BaseException:
                # Until the next look at the ledger, so that not every request waits for it.
                self._can_enrol = False
                raise
            self._slots.setdefault(customer, place.index if place else 0)

    def lacks_slot(self, customer: str) -> bool:
        return bool(self._keys) and customer not in self._slots and customer not in self._own

    def serving(self, customer: str) -> Served | None:
        if slot := customer not in self._own and self._slots.get(customer):
            return self._derived(slot, customer)
        return self._own.get(customer, self.default)

    def _derive(self, slot: int, customer: str) -> Served | None:
        if not (self._keys and self.default):
            return None
        return self._served(self._keys.key(slot, customer), self.default.ledger)
