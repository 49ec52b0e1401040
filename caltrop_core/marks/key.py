"""A secret, its commitment to a design, and the draws that follow from it."""

import hashlib
import hmac
import json
import re
import unicodedata
from typing import Annotated, Literal

from pydantic import Field, SecretStr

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

    @property
    def names(self) -> tuple[str, str | None]:
        """What tells it from every other key, and may be stored."""
        return self.commitment, self.beacon.value if self.beacon else None

    def draw(self, purpose: str, subject: str, choices: int) -> int:
        """Uniform, and independent for each subject."""
        return int.from_bytes(self.derive(purpose, subject)) % choices

    def derive(self, purpose: str, subject: str = "") -> bytes:
        message = canonical([purpose, self.beacon and self.beacon.value, subject]).encode()
        return hmac.digest(self.secret.get_secret_value().encode(), message, "sha256")

    def text(self) -> str:
        return json.dumps(self.model_dump() | {"secret": self.secret.get_secret_value()}) + "\n"


def commitment_to(secret: str, design: str, beacon: Beacon | None) -> str:
    return hashlib.sha256(
        canonical(["caltrop key", secret, design, beacon and beacon.name]).encode()
    ).hexdigest()
