"""A key: drawing it, its commitment, and its file."""

import hashlib
import hmac
import json
import os
import secrets
import tempfile
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import Field, SecretStr, ValidationError

from caltrop_core.errors import InputError
from caltrop_core.habits.habit import Habit, load_habit
from caltrop_core.identity import canonical
from caltrop_core.settings import Settings

ENVIRONMENT = "env:"
_MAX_FILE_BYTES = 10_000
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Beacon(Settings):
    """A public random value that is named when the key is drawn, and appears later."""

    name: str = Field(min_length=1, max_length=1000)
    value: str | None = Field(default=None, min_length=1, max_length=1000)


class Key(Settings):
    format: Literal[1] = 1
    habit: str
    design: Digest
    commitment: Digest
    secret: SecretStr
    beacon: Beacon | None = None
    public_example: bool = False

    @property
    def id(self) -> str:
        return self.commitment[:12]

    def draw(self, purpose: str, subject: str, choices: int) -> int:
        """Uniform, and independent for each subject."""
        return int.from_bytes(self.derive(purpose, subject)) % choices

    def derive(self, purpose: str, subject: str = "") -> bytes:
        message = canonical([purpose, self.beacon and self.beacon.value, subject]).encode()
        return hmac.digest(self.secret.get_secret_value().encode(), message, "sha256")

    def text(self) -> str:
        return json.dumps(self.model_dump() | {"secret": self.secret.get_secret_value()}) + "\n"


def _commitment(secret: str, design: str, beacon: Beacon | None) -> str:
    return hashlib.sha256(
        canonical(["caltrop key", secret, design, beacon and beacon.name]).encode()
    ).hexdigest()


def draw_key(habit: Habit, secret: str, *, beacon: str | None = None, public_example: bool = False) -> Key:
    if not habit.audit:
        raise InputError(
            f"The habit {habit.name} takes no key. Use a keyed one, such as version-first-keyed."
        )
    awaited = Beacon(name=beacon) if beacon else None
    return Key(
        habit=habit.name,
        design=habit.design_id,
        commitment=_commitment(secret, habit.design_id, awaited),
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
    out, design = Path(out), load_habit(habit, relative_to=Path())
    key = draw_key(design, secrets.token_hex(32), beacon=beacon, public_example=public_example)
    copy = yaml.safe_dump(design.model_dump(mode="json"), sort_keys=False, allow_unicode=True)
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
    if not 0 < len(value.strip()) <= 1000:
        raise InputError("Give the beacon's value as it was published, in at most 1,000 characters.")
    key = key.model_copy(update={"beacon": Beacon(name=key.beacon.name, value=value.strip())})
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
    if key.commitment != _commitment(key.secret.get_secret_value(), key.design, key.beacon):
        raise InputError(f"The key {source} does not match its own commitment. Restore it from a backup.")
    if mode & 0o077 and not key.public_example:
        raise InputError(f"Other users can open the key {source}. Run chmod 600 on it.")
    return key
