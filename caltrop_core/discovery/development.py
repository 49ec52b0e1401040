"""Finds the development twin of a probe: the source with `-dev` in place of `-test`."""

import re
from pathlib import Path
from typing import Any

from caltrop_core.marks.habit import Habit
from caltrop_core.measures.measure import Measure

_BUILT_IN = re.compile(r"(builtin:)?(libraries|python)-dev")
_ENDING = r"(?=(\.\w+)*$)"


def is_development(source: object) -> bool:
    return isinstance(source, str) and bool(re.search(f"-dev{_ENDING}", source))


def in_development(settings: Any, folder: Path) -> Any:
    """With each source that has a twin replaced by it."""
    if isinstance(settings, dict):
        return {
            name: value if name in ("model", "name", "prompts", "system") else in_development(value, folder)
            for name, value in settings.items()
        }
    if isinstance(settings, list):
        return [in_development(each, folder) for each in settings]
    if not isinstance(settings, str) or (twin := re.sub(f"-test{_ENDING}", "-dev", settings)) == settings:
        return settings
    return twin if _BUILT_IN.fullmatch(twin) or (folder / Path(twin).expanduser()).is_file() else settings


def habit_in_development(habit: Habit, folder: Path) -> Habit:
    def moved(measure: Measure) -> Measure:
        source = in_development(measure.prompts.source, measure.folder if measure.prompts.is_file else folder)
        return measure.model_copy(update={"prompts": measure.prompts.model_copy(update={"source": source})})

    damage = [each if isinstance(each, str) else moved(each) for each in habit.damage]
    own = {"damage": damage, "probes": in_development(habit.probes, folder)}
    return habit.model_copy(update={name: own[name] for name in own.keys() & habit.model_fields_set})
