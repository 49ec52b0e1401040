"""Strict settings read from YAML, with errors that name the setting and the likely fix."""

import difflib
import os
from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from caltrop_core.errors import InputError, SettingError

MAX_FILE_BYTES = 1_000_000
MAX_NODES = 100_000
MAX_DEPTH = 32


class _Briefly(type(BaseModel)):  # type: ignore[misc]
    """Settings that are made in Python get the same short errors as those of a file."""

    def __call__(cls, *args: Any, **given: Any) -> Any:
        try:
            return super().__call__(*args, **given)
        except ValidationError as error:
            raise _in_words(error, cls.__name__) from None


if TYPE_CHECKING:
    _Base = BaseModel
else:
    _Base = _Briefly("_Base", (BaseModel,), {"__module__": __name__})


class Settings(_Base):
    """A frozen config in which an unknown setting is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_settings(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for name in given if isinstance(given, dict) else ():
            if name not in known:
                raise ValueError(unknown("setting", str(name), known))
        return {name: _as_text(value) for name, value in given.items()} if isinstance(given, dict) else given


def _as_text(value: Any) -> Any:
    """A path stands for its text, in a list too."""
    if isinstance(value, list) and any(isinstance(each, os.PathLike) for each in value):
        return list(map(_as_text, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


S = TypeVar("S", bound=Settings)


def without_addresses(settings: Any) -> Any:
    """How a model or a key is reached is no part of a result, and an address may hold a token."""
    if not isinstance(settings, dict):
        return list(map(without_addresses, settings)) if isinstance(settings, list) else settings
    private = {"api_base", "api_key_env"} if "model" in settings else {"key"} if "habit" in settings else ()
    return {name: without_addresses(value) for name, value in settings.items() if name not in private}


def unknown(kind: str, name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name.lower(), known, n=1)
    fix = f"did you mean '{close[0]}'?" if close else f"choose from: {', '.join(known) or 'none'}"
    return f"unknown {kind} '{name}'; {fix}"


def parse_settings(kind: type[S], given: object, *, origin: str, context: Any = None) -> S:
    try:
        return kind.model_validate(given, context=context)
    except ValidationError as error:
        raise _in_words(error, origin) from None


def _in_words(error: ValidationError, origin: str) -> SettingError:
    return SettingError(f"{origin}: " + "\n  ".join(faults_in(error)))


def faults_in(error: ValidationError) -> list[str]:
    """Pydantic's own text repeats the input, which may hold a secret."""
    return [
        ": ".join(filter(None, [".".join(map(str, e["loc"])), e["msg"].removeprefix("Value error, ")]))
        for e in error.errors()
    ]


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is set twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _refuse_huge(document: object) -> None:
    """Aliases let a small file stand for a vast or endless one."""
    level, total = [document], 0
    for _ in range(MAX_DEPTH):
        containers = [node for node in level if isinstance(node, dict | list)]
        total += sum(map(len, containers))
        if total > MAX_NODES:
            raise yaml.YAMLError(f"it holds more than {MAX_NODES:,} values")
        level = [c for node in containers for c in (node.values() if isinstance(node, dict) else node)]
    if level:
        raise RecursionError


def read_settings(kind: type[S], path: Path) -> S:
    return parse_settings(kind, read_yaml(path), origin=str(path))


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over {MAX_FILE_BYTES:,} bytes, the limit for a YAML file.")
        with path.open("rb") as file:
            document = yaml.load(file, _Loader)
        _refuse_huge(document)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except RecursionError:
        raise InputError(f"{path} is nested more than {MAX_DEPTH} levels deep.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(document, dict):
        raise InputError(f"{path} must hold settings, one `name: value` a line.")
    return document
