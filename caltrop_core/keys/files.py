"""Draws a key or a key set into its file, seals it with a beacon's value, and reads it back."""

import json
import os
import secrets
import tempfile
from collections.abc import Iterable
from pathlib import Path

import yaml
from pydantic import SecretStr, ValidationError

from caltrop_core.errors import InputError
from caltrop_core.habits.habit import load_habit
from caltrop_core.keys.key_set import MAX_CUSTOMERS, KeySet, is_proved
from caltrop_core.keys.ledger import Ledger, Location, checked_name
from caltrop_core.marks.key import Beacon, Key, canonical_spelling, commitment_to
from caltrop_core.marks.keyed_habit import KeyedHabit
from caltrop_core.marks.mark import KeyedMark, Mark, Marker

ENVIRONMENT = "env:"
_MAX_FILE_BYTES = 40_000


def draw_key(mark: Mark, secret: str, *, beacon: str | None = None, public_example: bool = False) -> Key:
    if not isinstance(mark, KeyedMark):
        raise InputError(f"The habit {mark.name} takes no key. Use a keyed one, such as version-first-keyed.")
    awaited = Beacon(name=beacon) if beacon else None
    return Key(
        habit=mark.name,
        design=mark.design_id,
        commitment=commitment_to(secret, mark.design_id, awaited),
        secret=SecretStr(secret),
        beacon=awaited,
        public_example=public_example,
    )


def habit_copy_of(key_file: Path) -> Path:
    return key_file.with_name(f"{key_file.name}.habit.yaml")


def design_of(key: Key | KeySet, source: Location, *, relative_to: Path = Path()) -> Mark:
    """The copy beside the key's file, or else the built-in design that the key names."""
    copy = habit_copy_of(relative_to / Path(source).expanduser())
    mark = load_habit(str(copy) if copy.is_file() else key.habit)
    return Marker(mark, key.shared if isinstance(key, KeySet) else key).mark


def _refuse_hopeless(mark: Mark, keys: int) -> None:
    if isinstance(mark, KeyedHabit):
        mark.refuse_misread_keywords()
    if not isinstance(mark, KeyedMark) or (least := mark.least_p_value(mark.audit.prompts)) is None:
        return
    if (best := least * mark.splits("sampled") * len(mark.audit.looks) * keys) > mark.audit.level:
        raise InputError(
            f"No audit under {mark.name} could find a match: its probes meet so little of a key that the "
            f"best p-value, allowing for its looks and {keys:,} key(s), is {min(best, 1):.2g}, above its "
            f"level of {mark.audit.level:g}. Write probes that fall in more of its cells or choices."
        )


def new_key(
    habit: str,
    out: Location,
    *,
    beacon: str | None = None,
    public_example: bool = False,
    ledger: Location | None = None,
) -> Key:
    """Writes a key that only its owner can read, and beside it the habit exactly as the key commits to it."""
    mark = load_habit(habit)
    key = draw_key(mark, secrets.token_hex(32), beacon=beacon, public_example=public_example)
    _refuse_hopeless(mark, 1)
    _keep(key, mark, Path(out), Ledger.of(out, ledger))
    return key


def new_key_set(
    habit: str,
    out: Location,
    *,
    customers: Iterable[str] = (),
    max_customers: int | None = None,
    beacon: str | None = None,
    public_example: bool = False,
    ledger: Location | None = None,
) -> KeySet:
    """One file for the keys of many customers. By default it has room for twice as many as are named."""
    if isinstance(customers, str):
        raise InputError("Give the customers as a list of names.")
    names = list(dict.fromkeys(map(checked_name, customers)))
    room = min(2 * len(names), MAX_CUSTOMERS) if max_customers is None else max_customers
    if not (least := max(1, len(names))) <= room <= MAX_CUSTOMERS:
        raise InputError(
            f"This key set needs room for at least {least:,} customer(s), and can have it for at most "
            f"{MAX_CUSTOMERS:,}. Name the customers, or say how many there may be."
        )
    mark = load_habit(habit)
    master = draw_key(mark, secrets.token_hex(32), beacon=beacon, public_example=public_example)
    _refuse_hopeless(mark, room + 1)
    keys = KeySet.from_master(master, room + 1)
    _keep(keys, mark, Path(out), Ledger.of(out, ledger), names)
    return keys


def _keep(key: Key | KeySet, mark: Mark, out: Path, ledger: Ledger, customers: Iterable[str] = ()) -> None:
    refuse_taken(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    # The ledger comes first, so that there is never a key set which it does not know.
    ledger.add(key, customers)
    write_key(key, mark, out)


def refuse_taken(out: Path) -> None:
    if taken := next(filter(os.path.lexists, (out, habit_copy_of(out))), None):
        raise InputError(f"{taken} exists, and a key is never overwritten. Choose another name.")


def write_key(key: Key | KeySet, mark: Mark, out: Path) -> None:
    copy = yaml.safe_dump(mark.document, sort_keys=False, allow_unicode=True)
    for path, text in ((out, key.text()), (habit_copy_of(out), copy)):
        with open(
            path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)
        ) as file:
            file.write(text)


def seal_key(path: Location, value: str) -> Key | KeySet:
    """Records the beacon's value, from which the key's map follows."""
    key, path = read_key_file(path), Path(path).expanduser().resolve()
    if not key.beacon or key.beacon.value or not path.is_file():
        raise InputError(f"{path} is not a key file that waits for a beacon. Use the key as it is.")
    if not 0 < len(value := canonical_spelling(value)) <= 1000:
        raise InputError("Give the beacon's value as it was published, in at most 1,000 characters.")
    key = key.model_copy(update={"beacon": Beacon(name=key.beacon.name, value=value)})
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        draft.write(key.text())
    Path(draft.name).replace(path)
    return key


def load_key(source: Location, *, relative_to: Path = Path()) -> Key:
    """From a file, or as `env:NAME` from a variable that holds the file's text."""
    key = load_key_file(source, relative_to=relative_to)
    if isinstance(key, KeySet):
        raise InputError(
            f"{source} holds the keys of many customers, and one key is needed here. "
            "Write one to a file with `caltrop key export`."
        )
    return key


def load_key_file(source: Location, *, relative_to: Path = Path()) -> Key | KeySet:
    key = read_key_file(source, relative_to=relative_to)
    if key.beacon and not key.beacon.value:
        raise InputError(f"The key {key.id} waits for '{key.beacon.name}'. Give that to `caltrop key seal`.")
    return key


def read_key_file(source: Location, *, relative_to: Path = Path()) -> Key | KeySet:
    """Checked against its commitments, but perhaps still waiting for its beacon."""
    source = os.fspath(source)
    if source.lstrip().startswith("{"):
        raise InputError(f"Name a key by its file, or as {ENVIRONMENT}VARIABLE, and never by its text.")
    mode = 0
    if source.startswith(ENVIRONMENT):
        if not (text := os.environb.get(os.fsencode(source.removeprefix(ENVIRONMENT)))):
            raise InputError(f"The key {source} is not set. Put the key file's text into that variable.")
    else:
        path = relative_to / Path(source).expanduser()
        try:
            with path.open("rb") as file:
                text, mode = file.read(_MAX_FILE_BYTES), os.fstat(file.fileno()).st_mode
        except OSError as error:
            raise InputError(f"Cannot read the key {path}: {error.strerror}. Check the path.") from None
    try:
        fields = json.loads(text)
        key = KeySet.model_validate(fields) if "slots" in fields else Key.model_validate(fields)
    except (ValueError, TypeError, ValidationError, RecursionError):
        # The error would quote the secret.
        raise InputError(f"{source} is not a key as `caltrop key new` writes one.") from None
    if not is_proved(key.shared if isinstance(key, KeySet) else key):
        raise InputError(f"The key {source} does not match its own commitment. Restore it from a backup.")
    if mode & 0o077 and not key.public_example:
        raise InputError(f"Other users can open the key {source}. Run chmod 600 on it.")
    return key
