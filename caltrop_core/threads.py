"""How many threads a model computes on."""

import os


def thread_count(cores: int) -> int:
    """The user's OMP_NUM_THREADS, or else one for each core that the work holds."""
    # OpenMP takes a list, with a number for each level of nesting.
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return (int(outermost) if outermost.isdecimal() else 0) or max(1, cores)
