"""What one program may use."""

from dataclasses import dataclass

MIB = 1 << 20


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Processor time is not here, because it is given with each program."""

    memory_bytes: int = 4096 * MIB  # one reference solution of MBPP+ needs more than half of this
    output_bytes: int = 16 * MIB
    scratch_bytes: int = 64 * MIB
    scratch_files: int = 10_000
    open_files: int = 128
    threads: int = 64
    # A program that sleeps uses no processor time, so the clock stops it, at this multiple of its limit.
    wall_factor: float = 15.0
