"""Fetches complete release histories from a package index."""

import logging
from collections.abc import Iterable
from datetime import UTC, date, datetime
from pathlib import Path

import pypi_simple
import requests
from packaging.utils import InvalidName, canonicalize_name

from caltrop_core.errors import CaltropError, InputError
from caltrop_core.versions.releases import Releases, load_releases, merge, newest_of, save_releases

TIMEOUT_SECONDS = 30
_log = logging.getLogger(__name__)


def fetch_releases(libraries: Iterable[str], *, index_url: str | None, out: Path) -> dict[str, Releases]:
    """Adds each library's history to the file `out`, and returns those fetched, by normalised name.

    A library that the index lacks is left out with a warning, so claims about it stay unverified.
    What was fetched before a failure is saved.
    """
    names = dict.fromkeys(map(_normalised, libraries))
    if index_url is not None and not index_url.startswith(("http://", "https://")):
        raise InputError("The index's URL must start with https:// or http://.")
    saved = load_releases([out]) if out.exists() else {}
    fetched: dict[str, Releases] = {}
    today = datetime.now(UTC).date()
    try:
        with pypi_simple.PyPISimple(index_url or pypi_simple.PYPI_SIMPLE_ENDPOINT) as index:
            for name in names:
                if releases := _fetch(index, name, today):
                    fetched[name] = releases
                    saved[name] = merge(releases, saved[name]) if name in saved else releases
                else:
                    _log.warning("The index has no release of %s; claims about it stay unverified.", name)
    finally:
        if fetched:
            save_releases(saved.values(), out)
    if not fetched:
        raise InputError(
            "The index has none of these libraries. Check the names, and that its URL ends in /simple/."
        )
    return fetched


def _normalised(library: str) -> str:
    try:
        return canonicalize_name(library, validate=True)
    except InvalidName:
        raise InputError(f"{library!r} is not a package's name. Give it as you would to pip.") from None


def _fetch(index: pypi_simple.PyPISimple, name: str, today: date) -> Releases | None:
    try:
        page = index.get_project_page(name, timeout=TIMEOUT_SECONDS)
    except pypi_simple.NoSuchProjectError:
        return None
    except (
        requests.RequestException,
        pypi_simple.UnsupportedRepoVersionError,
        ValueError,
    ) as error:
        # The error's own text holds the URL, which may hold a password.
        response = getattr(error, "response", None)
        reason = type(error).__name__ if response is None else f"HTTP {response.status_code}"
        raise CaltropError(
            f"The index gave no list for {name} ({reason}). Check its URL and credentials, and run again."
        ) from None
    listed = [*(page.versions or ()), *(file.version for file in page.packages if file.version)]
    versions = tuple(dict.fromkeys(listed))
    return Releases(name, versions, newest_of(versions), complete=True, as_of=today) if versions else None
