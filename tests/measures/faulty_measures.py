import os
import re
import sys
import time

from caltrop_core.measures.measure import Finding, Measure


def spin():
    while True:
        pass


FAULTS = {
    "throws": lambda: 1 / 0,
    "exits": sys.exit,
    "crashes": lambda: os._exit(0),
    "spins": spin,
    "sleeps": lambda: time.sleep(600),
    "backtracks": lambda: re.match(r"(a+)+$", "a" * 80 + "b"),
    "says no": lambda: "no",
    "says false": lambda: False,
    "says nothing": lambda: None,
    "finds nonsense": lambda: Finding(["fine"]),
}


class Faulty(Measure):
    kind: str = "faulty"

    def __call__(self, case):
        print("noise")
        return FAULTS[case.answer]() if case.answer in FAULTS else case.answer
