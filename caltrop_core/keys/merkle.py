"""Commits to a list of hashes, so that one of them can be proved without showing the rest."""

import hashlib
from collections.abc import Sequence

from caltrop_core.marks.key import Place, digest

_NOTHING = "0" * 64


def _parent(left: str, right: str) -> str:
    # No leaf's text starts with this byte, so no parent can pass for a leaf.
    return hashlib.sha256(b"\x01" + bytes.fromhex(left + right)).hexdigest()


def place_in(leaves: Sequence[str], index: int, subject: object) -> Place:
    """The commitment covers what the list is about and its length, which fixes the tree's shape."""
    level, proof = list(leaves), list[str]()
    while len(level) > 1:
        level += [_NOTHING] * (len(level) % 2)
        proof.append(level[(index >> len(proof)) ^ 1])
        level = list(map(_parent, level[::2], level[1::2]))
    commitment = digest("caltrop tree", subject, len(leaves), level[0])
    return Place(commitment=commitment, index=index, size=len(leaves), proof=tuple(proof))


def is_at(leaf: str, place: Place, subject: object) -> bool:
    """At most `place.size` leaves can pass for one commitment, however its tree was built."""
    if place.index >= place.size or len(place.proof) != (place.size - 1).bit_length():
        return False
    for height, beside in enumerate(place.proof):
        leaf = _parent(beside, leaf) if place.index >> height & 1 else _parent(leaf, beside)
    return place.commitment == digest("caltrop tree", subject, place.size, leaf)
