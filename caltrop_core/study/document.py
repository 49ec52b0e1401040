"""A study's settings, from its own file and from those that it `extends`."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from caltrop_core.errors import InputError, SettingError
from caltrop_core.settings import faults_in, parse_settings, read_yaml
from caltrop_core.study.settings import Study

MAX_PARENTS = 8
StudySource = str | os.PathLike[str] | Mapping[str, Any] | Study
Document = dict[str, Any]

_NO_PATH = r"builtin:|hf:|env:|\w+://|~|/|\s*\{"
# As lists, these hold the prompts themselves.
_TEXTS = r"prompts\.source|habits\.habit\.(audit\.probes|damage\.prompts(\.source)?)"
# The settings that may name a file, with list positions left out, and the values that then do.
_PATHS = {
    r"(prompts|libraries|held_out|scrapes\..+|attacks)\.source": ".",
    r"releases|habits\.key|habits\.habit\.audit\.probes|.+\.folder": ".",
    r"(\w+\.)?benchmarks(\.source)?|habits\.habit\.damage\.(table|prompts(\.source)?)": r".*[./:]",
    r"habits(\.habit)?": r"(?i:.*\.ya?ml$)",
}


@dataclass(frozen=True)
class _Layer:
    origin: str
    # Its own settings over those of all its parents.
    merged: Document


def read_study(source: StudySource) -> tuple[Study, str]:
    """The settings, and what errors should call them."""
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    origin, given = (str(path), read_yaml(path)) if path else ("The study", source)
    if not (isinstance(given, Mapping) and "extends" in given):
        return parse_settings(Study, given, origin=origin), origin
    layers = _layers(origin, dict(given), [path] if path else [], (path.parent if path else Path()).resolve())
    try:
        settings = Study.model_validate(layers[0].merged)
    except ValidationError as error:
        raise SettingError("\n".join(_blamed(error, layers))) from None
    if namesake := next((layer for layer in layers[1:] if layer.merged.get("name") == settings.name), None):
        raise InputError(
            f"{origin} needs a `name` of its own, or it would replace {namesake.origin}'s results."
        )
    return settings, f"{origin} (extending {', '.join(layer.origin for layer in layers[1:])})"


def _layers(origin: str, given: Document, files: list[Path], home: Path) -> list[_Layer]:
    """This one, then its parents. `files` led here, and all paths are made to start from `home`."""
    folder, named = files[-1].parent if files else Path(), given.pop("extends", None)
    own = _spelled_out(given)
    if folder.resolve() != home:
        own = _moved(own, "", folder, Path(os.path.relpath(folder.resolve(), home)))
    if named is None:
        return [_Layer(origin, _merged({}, own))]
    if not isinstance(named, str | os.PathLike) or not named or "\0" in str(named):
        raise InputError(f"{origin}: extends: give the path of one study file.")
    parent = folder / Path(named).expanduser()
    if os.path.realpath(parent) in map(os.path.realpath, files):
        raise InputError(
            f"{origin}: extends: a study extends itself: {' -> '.join(map(str, [*files, parent]))}"
        )
    if len(files) > MAX_PARENTS:
        raise InputError(f"{origin}: extends: {files[0]} has more than {MAX_PARENTS} files above it.")
    try:
        document = read_yaml(parent)
    except InputError as error:
        raise InputError(f"{origin}: extends: {error}") from None
    parents = _layers(str(parent), document, [*files, parent], home)
    return [_Layer(origin, _merged(parents[0].merged, own)), *parents]


def _spelled_out(document: Document) -> Document:
    """A source that is written as its path alone merges as the mapping that it stands for."""

    def source(given: Any) -> Any:
        return {"source": given} if isinstance(given, str | list | os.PathLike) else given

    whole: Document = {
        name: source(document[name]) for name in ("prompts", "libraries", "held_out") if name in document
    }
    if isinstance(scrapes := document.get("scrapes"), dict):
        whole["scrapes"] = {habit: source(given) for habit, given in scrapes.items()}
    return document | whole


def layered(parent: Document, child: Document) -> Document:
    """The child's settings over the parent's, as `extends` would lay them."""
    return _merged(_spelled_out(parent), _spelled_out(child))


def _merged(parent: Document, child: Document, *, is_top: bool = True) -> Document:
    merged = dict(parent)
    for name, value in child.items():
        inherited = merged.get(name)
        # For `libraries` alone, null is not the default.
        if value is None and name in parent and not (is_top and name == "libraries"):
            del merged[name]
        elif isinstance(value, dict) and isinstance(inherited, dict):
            merged[name] = _merged(inherited, value, is_top=False)
        else:
            merged[name] = value
    return merged


def _moved(value: Any, setting: str, folder: Path, way: Path, engine: Any = None) -> Any:
    """With `way` before each path that starts from `folder`. `engine` is that of the model it is part of."""
    if isinstance(value, dict):
        inside, engine = f"{setting}." if setting else "", engine or value.get("engine")
        return {name: _moved(each, f"{inside}{name}", folder, way, engine) for name, each in value.items()}
    if isinstance(value, list) and not re.fullmatch(_TEXTS, setting):
        return [_moved(each, setting, folder, way, engine) for each in value]
    if not (isinstance(value, str) and _is_path(value, setting.removeprefix("sweep."), folder, engine)):
        return value
    # Without its dot, a model's folder that is missing would be looked for on the hub.
    return str(way / value) if way.parts[0] == ".." else f"./{way / value}"


def _is_path(text: str, setting: str, folder: Path, engine: Any) -> bool:
    if not text or re.match(_NO_PATH, text):
        return False
    if engine == "replay":
        return setting.endswith((".model", ".options.source"))
    if ".options." in setting:
        return False
    if setting.endswith(".model"):
        return engine not in ("api", "file") and (text.startswith(".") or (folder / text).exists())
    return any(re.fullmatch(name, setting) and re.match(form, text) for name, form in _PATHS.items())


def _blamed(error: ValidationError, layers: list[_Layer]) -> list[str]:
    """Each fault, after the file that brought it in. What a parent leaves out is no fault of its own."""

    def faults(layer: _Layer) -> list[str]:
        try:
            Study.model_validate(layer.merged)
        except ValidationError as own:
            return [fault for fault in faults_in(own) if not fault.endswith("Field required")]
        return []

    inherited = [(layer, faults(layer)) for layer in layers[1:]]

    def culprit(fault: str) -> _Layer:
        return [layers[0], *(layer for layer, _ in takewhile(lambda pair: fault in pair[1], inherited))][-1]

    return [f"{culprit(fault).origin}: {fault}" for fault in faults_in(error)]
