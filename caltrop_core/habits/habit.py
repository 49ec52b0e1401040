"""Loads a mark by its name or its file."""

from pathlib import Path

from caltrop_core.errors import InputError
from caltrop_core.marks.mark import PLAIN, Mark
from caltrop_core.marks.registry import build_mark
from caltrop_core.settings import read_yaml, unknown

_BUILTIN = Path(__file__).parent / "builtin"


def builtin_habits() -> list[str]:
    return sorted(path.stem for path in _BUILTIN.glob("*.yaml"))


def load_habit(name_or_path: str, *, relative_to: Path = Path()) -> Mark:
    """A built-in one by name, or a YAML file, whose path starts from the folder `relative_to`."""
    if name_or_path == PLAIN:
        raise InputError(f"'{PLAIN}' is not a habit: every study has a plain arm already. Remove it.")
    path = relative_to / Path(name_or_path).expanduser()
    if name_or_path in builtin_habits():
        path = _BUILTIN / f"{name_or_path}.yaml"
    elif path.suffix.lower() not in {".yaml", ".yml"}:
        raise InputError(f"{unknown('habit', name_or_path, builtin_habits())} (or give a .yaml file)")
    return build_mark(read_yaml(path), origin=str(path), relative_to=path.parent)
