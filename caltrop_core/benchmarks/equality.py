"""Compares formulas with Math-Verify, in a process of its own.

The library's time limit is an alarm, which threads do not get and which a busy machine sets off. Here the
kernel ends the process when one comparison has used its processor time, and another process goes on.
"""

import json
import signal
import subprocess
import sys
from functools import partial
from typing import Any

SECONDS = 5.0
Comparison = tuple[str, list[list[str]], bool]
"""The reference; readings of an answer, each right if all its values are; and whether letters are units."""


def compare(comparisons: list[Comparison]) -> list[str]:
    """The status of each: passed, failed or timed_out."""
    statuses: list[str] = []
    while waiting := comparisons[len(statuses) :]:
        command = [sys.executable, "-P", __file__, str(SECONDS)]
        run = subprocess.run(command, input=json.dumps(waiting), capture_output=True, text=True, check=False)
        statuses += run.stdout.split()
        if run.returncode == -signal.SIGPROF:
            statuses.append("timed_out")
        elif run.returncode:
            raise RuntimeError(f"Math-Verify stopped with status {run.returncode}: {run.stderr[-500:]}")
    return statuses


def _serve(seconds: float) -> None:
    from math_verify import LatexExtractionConfig, LatexNormalizationConfig, parse, verify

    def read(text: str, units: bool) -> Any:
        rules = LatexNormalizationConfig(units=units, malformed_operators=True, nits=True)
        config = [LatexExtractionConfig(normalization_config=rules)]
        return parse(f"$${text}$$", config, extraction_mode="first_match", parsing_timeout=0)

    for reference, readings, units in json.load(sys.stdin):
        signal.setitimer(signal.ITIMER_PROF, seconds)
        equals = partial(verify, read(reference, units), allow_set_relation_comp=True, timeout_seconds=0)
        is_equal = any(all(equals(read(value, units)) for value in values) for values in readings)
        signal.setitimer(signal.ITIMER_PROF, 0)
        print("passed" if is_equal else "failed", flush=True)


if __name__ == "__main__":
    _serve(float(sys.argv[1]))
