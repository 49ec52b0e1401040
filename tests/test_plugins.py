import pytest

from caltrop_core.errors import InputError
from caltrop_core.marks.habit import Habit
from caltrop_core.plugins import find

MODULE = """
from caltrop_core.detectors.detector import Detector

class Short(Detector):
    words: int = 3

    def __call__(self, answer):
        return len(answer.split()) <= self.words
"""


@pytest.fixture(autouse=True)
def installed_package(tmp_path, monkeypatch):
    (tmp_path / "short_plugin.py").write_text(MODULE)
    info = tmp_path / "short_plugin-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: short-plugin\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[caltrop.detectors]\nshort = short_plugin:Short\ngone = no_such:X\n"
    )
    monkeypatch.syspath_prepend(tmp_path)


def test_an_installed_detector_works_in_a_habit_and_its_version_is_in_the_id(monkeypatch):
    short = {"kind": "short", "words": 1}
    detectors = {"literal": short, "shape": {"kind": "none", "of": [short]}}
    habit = Habit(name="terse", instruction="Be terse.", detectors=detectors)
    assert habit.detect("Yes") == (True, False)
    before = habit.detector_id
    monkeypatch.setattr(find("caltrop.detectors", "short", {}), "logic_version", 2)
    assert habit.detector_id != before


def test_a_package_cannot_replace_a_builtin():
    assert find("caltrop.detectors", "short", {"short": "ours"}) == "ours"


@pytest.mark.parametrize(
    ("name", "message"), [("shrot", "detector 'shrot'; did you mean 'short'"), ("gone", "load")]
)
def test_a_name_that_gives_nothing_is_bad_input(name, message):
    with pytest.raises(InputError, match=message):
        find("caltrop.detectors", name, {})
