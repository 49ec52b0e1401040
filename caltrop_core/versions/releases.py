"""What is known of a library's releases, and whether a claimed version is among them."""

import gzip
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Literal

from packaging.utils import canonicalize_name
from packaging.version import Version
from pydantic import Field
from pydantic_core import from_json

from caltrop_core.errors import InputError
from caltrop_core.settings import Settings, parse_settings

MAX_LINE_BYTES = 5_000_000


@dataclass(frozen=True, slots=True)
class Releases:
    library: str
    versions: tuple[str, ...] = ()
    latest: str | None = None
    """The newest release on the date `as_of`. Without it, an incomplete list refutes nothing."""
    complete: bool = False
    as_of: date | None = None


class _Line(Settings):
    name: str = Field(min_length=1)
    versions: tuple[str, ...] = ()
    latest: str | None = None
    complete: bool = False
    as_of: date | None = None


def check_claim(version: str, releases: Releases | None) -> Literal["real", "false", "unverified"]:
    if releases is None:
        return "unverified"
    known = [*releases.versions, *filter(None, [releases.latest])]
    if version in known:
        return "real"
    if (claimed := _parsed(version)) is None:
        return "unverified"
    if any(_matches(claimed, release) for release in known):
        return "real"
    newest = _parsed(newest_of(known) or "") if _parsed(releases.latest or "") else None
    return "false" if releases.complete or (newest and claimed > newest) else "unverified"


def newest_of(versions: Iterable[str]) -> str | None:
    readable = {parsed: version for version in versions if (parsed := _parsed(version))}
    return readable[max(readable)] if readable else None


def merge(first: Releases, *others: Releases) -> Releases:
    """Pools lists of one library. A complete list stops being so once another knows of a newer release."""
    lists = (first, *others)
    versions = tuple(dict.fromkeys(v for one in lists for v in (*one.versions, one.latest) if v))
    newest = newest_of(versions)
    # Only a list that reaches the newest known release may still refute a claim.
    current = [
        one
        for one in lists
        if (one.complete or one.latest)
        and _parsed(newest_of([*one.versions, one.latest or ""]) or "") == _parsed(newest or "")
    ]
    complete = [one for one in current if one.complete]
    dates = [one.as_of for one in complete or current or lists if one.as_of]
    return Releases(
        first.library, versions, newest if current else None, bool(complete), max(dates, default=None)
    )


def load_releases(paths: Iterable[Path]) -> dict[str, Releases]:
    """Reads JSON Lines files, gzipped if named .gz, and merges them by normalised name."""
    found: dict[str, list[Releases]] = {}
    for path in paths:
        for releases in _read(path):
            found.setdefault(canonicalize_name(releases.library), []).append(releases)
    return {name: merge(*lists) if len(lists) > 1 else lists[0] for name, lists in found.items()}


def save_releases(lists: Iterable[Releases], path: Path) -> None:
    lines = "".join(
        _Line(
            name=one.library, versions=one.versions, latest=one.latest, complete=one.complete, as_of=one.as_of
        ).model_dump_json()
        + "\n"
        for one in lists
    ).encode()
    draft = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(gzip.compress(lines) if path.suffix == ".gz" else lines)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None


def _read(path: Path) -> Iterable[Releases]:
    number = 0
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            while raw := file.readline(MAX_LINE_BYTES + 1):
                number += 1
                if len(raw) > MAX_LINE_BYTES:
                    raise InputError(f"{path}, line {number} is over {MAX_LINE_BYTES:,} bytes, the limit.")
                if text := raw.decode("utf-8-sig").strip():
                    line = parse_settings(_Line, from_json(text), origin=f"{path}, line {number}")
                    yield Releases(line.name, line.versions, line.latest, line.complete, line.as_of)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}. Check the path and the file.") from None
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{path}, line {number} is not JSON. Write one library a line.") from None


@lru_cache(maxsize=65536)
def _parsed(version: str) -> Version | None:
    try:
        return Version(version)
    except ValueError:
        return None


def _matches(claimed: Version, release: str) -> bool:
    if (known := _parsed(release)) is None:
        # An old name that follows no standard, such as 1.2-final-win.
        return release.startswith(str(claimed)) and not release[len(str(claimed)) :][:1].isdigit()
    if claimed.is_prerelease or claimed.is_postrelease:
        return claimed == known
    depth = len(claimed.release)
    return (known.release + (0,) * depth)[:depth] == claimed.release
