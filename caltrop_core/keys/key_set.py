"""Many keys from one secret. A commitment fixes them all, and their number, before any has a customer."""

import hmac
from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, SecretStr

from caltrop_core.keys.merkle import is_at, place_in
from caltrop_core.marks.key import Digest, Key, Place, Secret, commitment_to, digest

MAX_CUSTOMERS = 100_000
SHARED_SLOT = 0
"""Its key is for requests whose customer is unknown or has no slot, so that none goes unmarked."""


class KeySet(Secret):
    format: Literal[2] = 2
    slots: int = Field(ge=2, le=MAX_CUSTOMERS + 1)
    # Of the shared key. It checks the secret against the commitment without deriving every key.
    proof: tuple[Digest, ...]

    @classmethod
    def from_master(cls, master: Key, slots: int) -> Self:
        fields = master.model_dump(include=Secret.model_fields.keys() - {"format"})
        draft = cls(**fields, slots=slots, proof=())
        place = draft._place(SHARED_SLOT)
        return draft.model_copy(update={"commitment": place.commitment, "proof": place.proof})

    @property
    def shared(self) -> Key:
        return self.key(SHARED_SLOT, proof=self.proof)

    def key(self, slot: int, customer: str | None = None, *, proof: tuple[str, ...] = ()) -> Key:
        secret = self._secret(slot)
        return Key(
            format=2,
            habit=self.habit,
            design=self.design,
            commitment=commitment_to(secret, self.design, self.beacon),
            secret=SecretStr(secret),
            beacon=self.beacon,
            public_example=self.public_example,
            customer=customer,
            slot=Place(commitment=self.commitment, index=slot, size=self.slots, proof=proof),
        )

    def proved(self, slot: int, customer: str | None, roster: Sequence[str | None] = ()) -> Key:
        """A key that can be checked without the set. `roster` names the holders of the first slots."""
        key = self.key(slot, customer, proof=self._place(slot).proof)
        return key.model_copy(update={"roster": self.roster_place(roster, slot)}) if roster else key

    def roster_place(self, roster: Sequence[str | None], slot: int = SHARED_SLOT) -> Place:
        leaves = [_holding(self._secret(each), customer) for each, customer in enumerate(roster)]
        return place_in(leaves, slot, ["customers", self.commitment])

    def _secret(self, slot: int) -> str:
        return hmac.digest(self.secret.get_secret_value().encode(), b"caltrop slot %d" % slot, "sha256").hex()

    def _place(self, slot: int) -> Place:
        leaves = [commitment_to(self._secret(each), self.design, self.beacon) for each in range(self.slots)]
        return place_in(leaves, slot, _terms(self))


def _terms(key: Secret) -> object:
    """The same for all keys of a set, so that an owner cannot choose among designs or beacons either."""
    return ["keys", key.design, key.beacon and key.beacon.name]


def _holding(secret: str, customer: str | None) -> str:
    """With the secret in it, a neighbour's hash in a proof does not let anyone guess that customer."""
    return digest("caltrop customer", secret, customer)


def is_proved(key: Key) -> bool:
    """Whether the secret has the commitment, the slot and the customer that the key states."""
    secret, slot, roster = key.secret.get_secret_value(), key.slot, key.roster
    if key.commitment != commitment_to(secret, key.design, key.beacon):
        return False
    if slot and not is_at(key.commitment, slot, _terms(key)):
        return False
    return not roster or (
        slot is not None
        and roster.index == slot.index
        and is_at(_holding(secret, key.customer), roster, ["customers", slot.commitment])
    )
