"""The keys that an audit tests: all that some key files have had in service."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel, ConfigDict, PositiveInt

from caltrop_core.errors import InputError
from caltrop_core.keys.customers import issued_keys
from caltrop_core.keys.ledger import Entry
from caltrop_core.marks.key import Beacon, Digest, Key

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Service:
    """A key's time in service, by its owner's ledger."""

    issued: datetime
    since: datetime | None
    last_used: datetime | None
    retired: datetime | None


@dataclass(frozen=True, slots=True)
class TestedKey:
    key: Key
    entries: Sequence[Entry] = ()
    # One that was given by itself is always reported. Of a whole set, only some are.
    is_listed: bool = True

    @property
    def service(self) -> Service | None:
        """A key that several customers shared has an entry for each."""
        if not (entries := self.entries):
            return None
        retired = [entry.retired for entry in entries]
        return Service(
            min(entry.issued for entry in entries),
            min((entry.since for entry in entries if entry.since), default=None),
            max((entry.last_used for entry in entries if entry.last_used), default=None),
            max(filter(None, retired)) if all(retired) else None,
        )


class Committed(BaseModel):
    """A commitment that an owner published: to one key, or to a set."""

    model_config = ConfigDict(extra="forbid")

    commitment: Digest
    beacon: Beacon | None
    public_example: bool
    # How many keys it covers, and how many of them were tested.
    candidates: PositiveInt = 1
    tested: PositiveInt = 1
    # Whether those were all that a set had given out, which are its first.
    is_whole_set: bool = False


def load_tested(files: Iterable[Location], ledger: Location | None) -> list[TestedKey]:
    tested = []
    for file in files:
        issued = issued_keys(file, ledger=ledger)
        # Only a key that was written to a file of its own comes with the proof of its slot.
        is_set = bool((slot := issued[0].key.slot) and not slot.proof)
        tested += [TestedKey(key, entries, is_listed=not is_set) for key, entries in issued]
    return tested


def commitments_of(tested: Sequence[TestedKey]) -> list[Committed]:
    if len({each.key.commitment for each in tested}) < len(tested):
        raise InputError("One key is given twice. Give each once.")
    sets: dict[str, list[TestedKey]] = {}
    for each in tested:
        sets.setdefault(each.key.published, []).append(each)
    return [
        Committed(
            commitment=published,
            beacon=own[0].key.beacon,
            public_example=own[0].key.public_example,
            candidates=own[0].key.candidates,
            tested=len(own),
            is_whole_set=not own[0].is_listed,
        )
        for published, own in sets.items()
    ]
