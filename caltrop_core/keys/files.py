"""Draws a key into its file, seals it with a beacon's value, and reads it back."""

import json
import os
import secrets
import tempfile
from pathlib import Path

import yaml
from pydantic import SecretStr, ValidationError

from caltrop_core.errors import InputError
from caltrop_core.habits.habit import load_habit
from caltrop_core.marks.key import Beacon, Key, canonical_spelling, commitment_to
from caltrop_core.marks.mark import KeyedMark, Mark

ENVIRONMENT = "env:"
_MAX_FILE_BYTES = 10_000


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


def new_key(
    habit: str, out: str | os.PathLike[str], *, beacon: str | None = None, public_example: bool = False
) -> Key:
    """Writes a key that only its owner can read, and beside it the habit exactly as the key commits to it."""
    out, design = Path(out), load_habit(habit)
    key = draw_key(design, secrets.token_hex(32), beacon=beacon, public_example=public_example)
    copy = yaml.safe_dump(design.document, sort_keys=False, allow_unicode=True)
    files = {out: key.text(), habit_copy_of(out): copy}
    if taken := next(filter(os.path.lexists, files), None):
        raise InputError(f"{taken} exists, and a key is never overwritten. Choose another name.")
    out.parent.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        with open(
            path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)
        ) as file:
            file.write(text)
    return key


def seal_key(path: str | os.PathLike[str], value: str) -> Key:
    """Records the beacon's value, from which the key's map follows."""
    key, path = _read(os.fspath(path), Path()), Path(path).expanduser().resolve()
    if not key.beacon or key.beacon.value or not path.is_file():
        raise InputError(f"{path} is not a key file that waits for a beacon. Use the key as it is.")
    if not 0 < len(value := canonical_spelling(value)) <= 1000:
        raise InputError("Give the beacon's value as it was published, in at most 1,000 characters.")
    key = key.model_copy(update={"beacon": Beacon(name=key.beacon.name, value=value)})
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        draft.write(key.text())
    Path(draft.name).replace(path)
    return key


def load_key(source: str | os.PathLike[str], *, relative_to: Path = Path()) -> Key:
    """From a file, or as `env:NAME` from a variable that holds the file's text."""
    key = _read(os.fspath(source), relative_to)
    if key.beacon and not key.beacon.value:
        raise InputError(f"The key {key.id} waits for '{key.beacon.name}'. Give that to `caltrop key seal`.")
    return key


def _read(source: str, relative_to: Path) -> Key:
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
        key = Key.model_validate(json.loads(text))
    except (ValueError, ValidationError, RecursionError):
        # The error would quote the secret.
        raise InputError(f"{source} is not a key as `caltrop key new` writes one.") from None
    if key.commitment != commitment_to(key.secret.get_secret_value(), key.design, key.beacon):
        raise InputError(f"The key {source} does not match its own commitment. Restore it from a backup.")
    if mode & 0o077 and not key.public_example:
        raise InputError(f"Other users can open the key {source}. Run chmod 600 on it.")
    return key
