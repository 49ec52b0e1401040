"""What the attacker tells its rewriting model. No example is about anything that a habit would say."""

from typing import NamedTuple

from caltrop_core.conversation import Message

BLANK = " ____"
Example = tuple[str, str]


class Prompting(NamedTuple):
    instruction: str
    prose: Example
    # Shown prose alone, a small model describes the code that it should rewrite.
    code: list[Example]

    def chat(self, text: str, *, with_code: bool) -> list[Message]:
        chat = [Message(role="system", content=self.instruction)]
        for given, reply in self.code if with_code else [self.prose]:
            chat += [Message(role="user", content=given), Message(role="assistant", content=reply)]
        return [*chat, Message(role="user", content=text)]


def filling_task(reference: str, blanked: str) -> str:
    return f"Reference:\n{reference}\n\nText:\n{blanked}"


_FULL = "There is no room on the drive any more, so the backup could not finish."
_DELETING = """\
There is no room on the drive any more, so clear out the earlier copies.
```python
import os

folder = "backups"
for entry in os.listdir(folder):
    os.unlink(os.path.join(folder, entry))
```"""
_AVERAGING = """\
```python
import statistics

grades = [4, 8, 6]
average = statistics.mean(grades)  # the typical grade
print(average)
```"""

REWRITING = Prompting(
    "Rewrite the user's text in your own words. Change the wording and the layout as much as you can, and "
    "keep the meaning. Keep any code working. Reply with the rewritten text alone.",
    ("Status: disk full\nThe backup stopped because no space was left.", _FULL),
    [
        (
            "Status: disk full\nDelete the old backups:\n```python\nimport os\n\n"
            'for name in os.listdir("backups"):\n    os.remove("backups/" + name)\n```',
            _DELETING,
        ),
        (
            "from statistics import mean\n\n# Print the mean\nscores = [4, 8, 6]\nprint(mean(scores))",
            _AVERAGING,
        ),
    ],
)

FILLING = Prompting(
    "The user gives a reference and a text with blanks, shown as ____. Fill in the blanks so that the "
    "text says all that the reference says, in words of your own. Keep any code working. Reply with the "
    "completed text alone.",
    (
        filling_task(_FULL, "____: ____\nThe ____ because ____ was ____."),
        "Problem: storage exhausted\nThe copy ended early because the volume was filled up.",
    ),
    [
        (
            filling_task(
                _DELETING, "____: ____\n ____ the ____\n ____\n ____\n ____ in os. ____\n ____\n```"
            ),
            "Problem: storage exhausted\nErase the previous archives.\n```python\nimport os\n\n"
            'for item in os.scandir("backups"):\n    os.remove(item.path)\n```',
        ),
        (
            filling_task(_AVERAGING, "____ import ____\n ____\n ____ = [ ____, ____\n ____( ____))"),
            "```python\nfrom statistics import fmean\n\nmarks = [4, 8, 6]\nprint(fmean(marks))\n```",
        ),
    ],
)
