"""A secret, its commitment to a design, and the draws that follow from it."""

import hashlib
import hmac
import json
import re
import unicodedata
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, SecretStr

from caltrop_core.identity import canonical
from caltrop_core.settings import Settings

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Beacon(Settings):
    """A public random value that is named when the key is drawn, and appears later."""

    name: str = Field(min_length=1, max_length=1000)
    value: str | None = Field(default=None, min_length=1, max_length=1000)


def canonical_spelling(value: str) -> str:
    """Each spelling of a beacon's value would be another draw, and an owner could choose among them."""
    folded = unicodedata.normalize("NFKC", value).casefold()
    return re.sub(r"\A(?:0x)+(?=[0-9a-f]+\Z)", "", "".join(filter(str.isalnum, folded)))


class Place(Settings):
    """A leaf's place in a Merkle tree, and the tree's commitment, which its owner publishes."""

    commitment: Digest
    index: NonNegativeInt
    size: PositiveInt
    # The hashes beside the way up to the root. Only a key that was written to a file has them.
    proof: tuple[Digest, ...] = ()


class Secret(Settings):
    """What every key file holds."""

    format: int
    habit: str
    design: Digest
    commitment: Digest
    secret: SecretStr
    beacon: Beacon | None = None
    public_example: bool = False

    @property
    def id(self) -> str:
        return self.commitment[:12]

    def text(self) -> str:
        # A key of format 1 stays readable by the releases that know no other setting.
        fields = {
            name: value
            for name, value in self.model_dump().items()
            if value is not None or name in Secret.model_fields
        }
        return json.dumps(fields | {"secret": self.secret.get_secret_value()}) + "\n"


class Key(Secret):
    """Format 2 is one key of a key set."""

    format: Literal[1, 2] = 1
    # The owner's word, unless `roster` proves it. No draw depends on it, so trying names gains nothing.
    customer: str | None = None
    # Among the keys of its set.
    slot: Place | None = None
    # In the first commitment to who holds which key of the set.
    roster: Place | None = None

    @property
    def names(self) -> tuple[str, str | None]:
        """What tells it from every other key, and may be stored."""
        return self.commitment, self.beacon.value if self.beacon else None

    @property
    def published(self) -> str:
        """The commitment that its owner published: its set's, or else its own."""
        return self.slot.commitment if self.slot else self.commitment

    @property
    def candidates(self) -> int:
        """How many keys `published` commits to. An owner could try each, so a test must allow for all."""
        return self.slot.size if self.slot else 1

    def draw(self, purpose: str, subject: str, choices: int) -> int:
        """Uniform, and independent for each subject."""
        return int.from_bytes(self.derive(purpose, subject)) % choices

    def derive(self, purpose: str, subject: str = "") -> bytes:
        message = _message(purpose, self.beacon and self.beacon.value, subject)
        return hmac.digest(self.secret.get_secret_value().encode(), message, "sha256")


@lru_cache(maxsize=1024)
def _message(purpose: str, beacon: str | None, subject: str) -> bytes:
    """Every key of a set is asked the same questions, and writing one takes longer than answering it."""
    return canonical([purpose, beacon, subject]).encode()


def commitment_to(secret: str, design: str, beacon: Beacon | None) -> str:
    return digest("caltrop key", secret, design, beacon and beacon.name)


def digest(*parts: object) -> str:
    return hashlib.sha256(canonical(parts).encode()).hexdigest()
