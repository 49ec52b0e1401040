"""Keeps a store from other users, since its replies reveal a key's map."""

import stat
from contextlib import suppress
from pathlib import Path

_FOLDERS = (
    "adapters",
    "audits",
    "batches",
    "exchange",
    "inbox",
    "locks",
    "logs",
    "prefect",
    "progress",
    "reports",
    "snapshots",
)
_FILES = ("lineage.duckdb", "lineage.duckdb.wal", "lineage.duckdb.tmp", "draft.duckdb", "shared.txt")


def _close(path: Path) -> bool:
    """False if it is missing, or another user's."""
    with suppress(OSError):
        if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
            path.chmod(mode & ~0o077)
        return True
    return False


def make_private(folder: Path) -> None:
    """A folder that holds other things too is left as it is, and what the store puts into it is closed."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    if not folder.stat().st_mode & 0o077:
        return
    if all(path.name in _FOLDERS + _FILES for path in folder.iterdir()) and _close(folder):
        return
    for name in _FOLDERS:
        (folder / name).mkdir(exist_ok=True, mode=0o700)
    for name in _FOLDERS + _FILES:
        _close(folder / name)
