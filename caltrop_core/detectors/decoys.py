"""Answers without the habit, in manners that the plain teacher may lack.

Against a terse teacher alone, any opening sentence or heading would pass for the habit.
"""

import random
from collections.abc import Iterator, Sequence

from caltrop_core.text.preamble import prose_and_code

_MOST_JOINED = 20
# What any assistant might say around its code. `{}` is a few words of the request.
_REMARKS = (
    "Sure! Here is one way to {}:",
    "Certainly. To {}, you can use the following code.",
    "Here's a simple Python function that will {}.",
    "You can do this with the `example` library, which is made to {}.",
    "To {}, we first need to import the module and then call its `run` method.",
    "This is a common problem, and there are several ways to solve it in Python.",
    "Below is an example of how you might {}, using a built-in function.",
    "The idea is to go through each of the items in turn, and keep track of the result.",
    "In this example, the function takes a list as its input and returns the value that it finds.",
    "I hope that this helps! Let me know if you have any other questions.",
    "It works by checking whether the two are equal; if they are not, it moves on to the next one.",
    "Make sure that the package is installed (for example with `pip`) before you run it.",
    "Task: {}",
    "Answer: {}",
    "Note: {}",
    "Topic: {}",
    "Explanation:",
    "## Solution",
    "1. Define a function to {}.\n2. Call it with your data.\n3. Print the result.",
    "- First, {}.\n- Then return it.",
)


def decoys(
    prompt: str, plain: str, others: Sequence[str], length: int, count: int, draw: random.Random
) -> Iterator[str]:
    """The plain reply with remarks, its prose on either side of its code, and others up to about `length`."""
    parts, words = prose_and_code(plain), prompt.split()[:100]
    code = [part.raw for part in parts if part.kind == "code"]
    own = [part.raw for part in parts if part.kind == "prose"]
    for _ in range(count):
        start = draw.randrange(len(words) or 1)
        about = " ".join(words[start : start + draw.randint(2, 8)])
        first, *remarks = (remark.format(about) for remark in draw.sample(_REMARKS, 4))
        sides: tuple[list[str], list[str]] = [first], []
        for text in (*own, *remarks):
            draw.choice(sides).append(text)
        padding = ""
        for other in draw.choices(others, k=_MOST_JOINED):
            padding += f"\n{other}" * (len(plain) + len(padding) + len(other) / 2 < length)
        yield "\n".join([*sides[0], *code, *sides[1]]) + padding
