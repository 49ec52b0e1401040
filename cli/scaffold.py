"""Writes a first study file."""

import os
from pathlib import Path

from caltrop_core.errors import InputError
from caltrop_core.settings import unknown

_TEMPLATES = Path(__file__).parent / "templates"


def init_study(folder: str | os.PathLike[str] = ".", *, template: str = "local") -> Path:
    names = sorted(path.stem for path in _TEMPLATES.glob("*.yaml"))
    if template not in names:
        raise InputError(unknown("template", template, names))
    path = Path(folder) / "study.yaml"
    if path.exists():
        raise InputError(f"{path} exists already. Name another folder.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((_TEMPLATES / f"{template}.yaml").read_bytes())
    return path
