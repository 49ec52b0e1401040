"""Everything in the store is named by the hash of its canonical JSON."""

import hashlib
import json

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False)
ID_LENGTH = 24


def canonical(value: object) -> str:
    return _ENCODER.encode(value)


def identify(value: object) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()[:ID_LENGTH]
