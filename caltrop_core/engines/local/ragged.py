"""One step of attention for rows of unequal length, on the CPU.

The step is bound by reading keys and values. PyTorch's products would read each row to the length of the
longest, and in float32.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

# Sums may be reordered, which lets them run on vectors.
_ARITHMETIC = {"reassoc", "contract", "nsz", "nnan"}


@numba.njit(fastmath={"contract", "nnan"}, inline="always")
def _exp(x: Any) -> Any:
    """For x up to 0, to five digits: the 64th power of a series. The C library's does not run on vectors."""
    y, power = max(x, np.float32(-40)) * np.float32(1 / 64), np.float32(1)
    for term in range(8, 0, -1):
        power = np.float32(1) + power * y * np.float32(1 / term)
    for _ in range(6):
        power *= power
    return power


@numba.njit(fastmath=_ARITHMETIC, error_model="numpy")
def _softmax(parts: Any) -> None:
    """In place, over all the parts together."""
    top, total = parts[0][0], np.float32(0)
    for part in parts:
        for token in range(len(part)):
            top = max(top, part[token])
    for part in parts:
        for token in range(len(part)):
            part[token] = _exp(part[token] - top)
            total += part[token]
    for part in parts:
        for token in range(len(part)):
            part[token] *= np.float32(1) / total


@numba.njit
def _number(stored: Any) -> Any:
    """A float32, from itself or from the bits of a bfloat16."""
    if isinstance(stored, np.float32):
        return stored
    return np.uint32(np.uint32(stored) << 16).view(np.float32)


@cache
def _kernel(heads: int, width: int) -> Callable[..., None]:
    """Compiled for one shape, so that its inner loops unroll."""

    @numba.njit(fastmath=_ARITHMETIC, parallel=True, cache=True, error_model="numpy")
    def attend(query: Any, keys: Any, values: Any, lengths: Any, shared: Any, output: Any) -> None:
        groups, rows = query.shape[:2]
        for job in numba.prange(rows * groups):
            # With the group outermost, every thread gets long rows and short ones.
            group, row = job // rows, job % rows
            asked, k, v, last = query[group, row], keys[row, group], values[row, group], lengths[row] - 1
            # Four tokens at a time. Past the end, the last one is read again and has no weight.
            scores = np.zeros((heads, last + 4), np.float32)
            for a in range(0, last + 1, 4):
                b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
                for head in range(heads):
                    of_a = of_b = of_c = of_d = np.float32(0)
                    for at in range(width):
                        of_a += asked[head, at] * _number(k[a, at])
                        of_b += asked[head, at] * _number(k[b, at])
                        of_c += asked[head, at] * _number(k[c, at])
                        of_d += asked[head, at] * _number(k[d, at])
                    scores[head, a], scores[head, b], scores[head, c], scores[head, d] = (
                        of_a,
                        of_b,
                        of_c,
                        of_d,
                    )
            for head in range(heads):
                _softmax((scores[head, : last + 1], shared[group, row, head]))
            sums = np.zeros((heads, width), np.float32)
            for a in range(0, last + 1, 4):
                b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
                for head in range(heads):
                    of_a, of_b, of_c, of_d = (
                        scores[head, a],
                        scores[head, a + 1],
                        scores[head, a + 2],
                        scores[head, a + 3],
                    )
                    for at in range(width):
                        sums[head, at] += (
                            of_a * _number(v[a, at])
                            + of_b * _number(v[b, at])
                            + of_c * _number(v[c, at])
                            + of_d * _number(v[d, at])
                        )
            for head in range(heads):
                for at in range(width):
                    output[group, row, head, at] = sums[head, at]

    # Numba shares PyTorch's OpenMP threads, and resets their number as it starts.
    threads = torch.get_num_threads()
    numba.get_num_threads()
    torch.set_num_threads(threads)
    return attend


def attend_ragged(query: Tensor, keys: Tensor, values: Tensor, lengths: Tensor, shared: Tensor) -> Tensor:
    """Attends to each row's own tokens, and turns `shared`, the scores of the common prefix, into weights.

    `query` and `shared` are by group, row and head; `keys` and `values` by row, group and token.
    """
    output = torch.empty_like(query)
    if keys.dtype == torch.bfloat16:
        keys, values = keys.view(torch.uint16), values.view(torch.uint16)
    attend = _kernel(*query.shape[2:])
    numba.set_num_threads(min(torch.get_num_threads(), numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
    attend(*(tensor.numpy() for tensor in (query, keys, values, lengths, shared, output)))
    return output
