"""What an owner does with keys in service: list, show, commit, disclose and rotate them."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from caltrop_core.errors import CaltropError, InputError
from caltrop_core.habits.habit import load_habit
from caltrop_core.keys import files
from caltrop_core.keys.key_set import KeySet
from caltrop_core.keys.ledger import Entry, Ledger, Location, checked_name
from caltrop_core.marks.key import Key
from caltrop_core.marks.mark import Marker


class Issued(NamedTuple):
    key: Key
    # Its time in service with each customer. A key of a set has one entry, and any other may have none.
    entries: Sequence[Entry]


def list_keys(file: Location | None = None, *, ledger: Location | None = None) -> list[Entry]:
    """The whole ledger, or its entries for one key file."""
    if file is None:
        return Ledger.of(None, ledger).entries()
    return _entries(files.read_key_file(file), Ledger.of(file, ledger))


def _entries(held: Key | KeySet, ledger: Ledger) -> list[Entry]:
    if isinstance(held, KeySet):
        ledger.holders(held, held.slots)  # Refuses a ledger that does not know the set.
        return ledger.entries(held.commitment)
    entries = ledger.entries(held.published) if ledger.path.is_file() else []
    return [entry for entry in entries if entry.commitment == held.commitment]


def issued_keys(file: Location, *, ledger: Location | None = None) -> list[Issued]:
    """Every key of the file that can have marked a request, retired or not. A single key needs no ledger."""
    held, book = files.load_key_file(file), Ledger.of(file, ledger)
    entries = _entries(held, book)
    if isinstance(held, Key):
        if not held.slot and len(entries) == 1:
            held = held.model_copy(update={"customer": entries[0].customer})
        return [Issued(held, entries)]
    issued = [Issued(held.key(entry.slot, entry.customer), [entry]) for entry in entries]
    if any((e.slot, e.commitment) != (slot, key.commitment) for slot, (key, (e,)) in enumerate(issued)):
        raise _damaged(book, held)
    return issued


def _damaged(ledger: Ledger, keys: KeySet) -> CaltropError:
    return CaltropError(f"{ledger.path} was changed, and no longer fits the set {keys.id}. Restore a backup.")


def _key_set(file: Location) -> KeySet:
    if not isinstance(keys := files.read_key_file(file), KeySet):
        raise InputError(f"{file} holds one key. Draw keys for customers with `caltrop key new --customers`.")
    return keys


def show_key(
    file: Location, *, customer: str | None = None, habit: str | None = None, ledger: Location | None = None
) -> str:
    """The text to add to a system prompt. The ledger counts the key as in service from now on."""
    held, book = files.load_key_file(file), Ledger.of(file, ledger)
    mark = load_habit(habit) if habit else files.design_of(held, file)
    key = held.shared if isinstance(held, KeySet) else held
    if Marker(mark, key).style is None:
        raise InputError(
            f"{mark.name} has no one text for all requests. Plant it with a gateway, or use quiet-code."
        )
    if isinstance(held, KeySet):
        book.holders(held, held.slots)
        key = held.shared if customer is None else book.key_of(held, customer)
    elif customer is not None and not key.slot:
        key = key.model_copy(update={"customer": checked_name(customer)})
    # A key that was taken out of its set is recorded by the set's owner.
    if isinstance(held, KeySet) or not key.slot:
        book.record_use([(key, time.time(), None)])
    return Marker(mark, key).style or ""


def commit_customers(file: Location, *, ledger: Location | None = None) -> str:
    """A commitment to who holds which key so far. Once published, it keeps the owner from swapping names."""
    return Ledger.of(file, ledger).commit_roster(_key_set(file))


def export_key(
    file: Location,
    out: Location,
    *,
    customer: str | None = None,
    key_id: str | None = None,
    ledger: Location | None = None,
) -> Key:
    """Writes one key of a set, with its proofs. It reveals neither the set's secret nor another key."""
    keys, book, out = _key_set(file), Ledger.of(file, ledger), Path(out)
    files.load_key_file(file)  # Refuses a set that waits for its beacon.
    entries = _entries(keys, book)
    found = [e for e in entries if customer in (None, e.customer) and key_id in (None, e.key_id)]
    if len(found) != 1 or (customer is None and key_id is None):
        has_several = customer is not None and found
        raise InputError(
            f"{customer!r} has had the keys {', '.join(e.key_id for e in found)}. Name one by its id."
            if has_several
            else f"Name a customer or a key's id that `caltrop key list {file}` shows."
        )
    size, committed = book.first_roster(keys, found[0].slot) or (0, None)
    key = keys.proved(found[0].slot, found[0].customer, [entry.customer for entry in entries[:size]])
    if (key.commitment, key.roster and key.roster.commitment) != (found[0].commitment, committed):
        raise _damaged(book, keys)
    mark = files.design_of(keys, file)
    files.refuse_taken(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    files.write_key(key, mark, out)
    return key


def rotate_customer(file: Location, customer: str, *, ledger: Location | None = None) -> Key:
    """Retires one customer's key, and gives them the next of the set. Running gateways follow."""
    return Ledger.of(file, ledger).key_of(_key_set(file), customer, anew=True)


def rotate_key(
    file: Location,
    out: Location,
    *,
    max_customers: int | None = None,
    beacon: str | None = None,
    ledger: Location | None = None,
) -> Key | KeySet:
    """Draws a successor with the same design and customers, and records the old keys as retired."""
    old, book = files.read_key_file(file), Ledger.of(file, ledger)
    if isinstance(old, Key) and (old.slot or max_customers is not None):
        raise InputError(f"{file} holds one key. Rotate a key set, or draw one with `caltrop key new`.")
    files.design_of(old, file)
    copy = files.habit_copy_of(Path(file).expanduser())
    habit = str(copy) if copy.is_file() else old.habit
    new: Key | KeySet
    if isinstance(old, KeySet):
        new = files.new_key_set(
            habit,
            out,
            customers=filter(None, book.holders(old)),
            max_customers=old.slots - 1 if max_customers is None else max_customers,
            beacon=beacon,
            public_example=old.public_example,
            ledger=ledger,
        )
    else:
        new = files.new_key(habit, out, beacon=beacon, public_example=old.public_example, ledger=ledger)
        # It may be older than the ledger.
        book.add(old)
    book.retire(old.commitment)
    return new
