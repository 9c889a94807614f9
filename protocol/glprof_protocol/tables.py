"""The tables that carry bulk data, as numpy structured arrays.

Every row has a `start_ns`, counted from the start of the recording. A row belongs to the frame in which it starts.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Rows: TypeAlias = NDArray[Any]

# Totals are cut at every multiple of this as well as at frame ends, for programs that draw no frames.
SLICE_NS = 100_000_000
NOT_MEASURED = -1
MAX_FUNCTIONS = 4096


class Lost(IntEnum):
    CALLS = 0  # Cannot be listed singly.
    TOTALS = 1  # Calls, already counted as lost, that are missing from the totals too.
    FRAMES = 2
    NOTES = 3


# Every row is a multiple of 8 bytes long, as numpy is slow on columns that are not aligned.
_INTERVAL = [("start_ns", "i8"), ("duration_ns", "i8")]
_SCOPE = [("thread", "u4"), ("context", "u4"), ("zone", "u4")]

FRAMES = np.dtype(
    [
        *_INTERVAL,
        ("surface", "u4"),
        ("thread", "u4"),
        ("swap_ns", "i8"),
        # These three are NOT_MEASURED where the frame began on another thread.
        ("cpu_ns", "i8"),
        ("voluntary_switches", "i4"),
        ("involuntary_switches", "i4"),
        ("flags", "i8"),
    ]
)
CALLS = np.dtype([*_INTERVAL, ("function", "u4"), *_SCOPE])
# The calls of one function, in one scope and one frame. `start_ns` is a time in that frame.
TOTALS = np.dtype(
    [
        ("start_ns", "i8"),
        ("function", "u4"),
        *_SCOPE,
        ("count", "i8"),
        ("total_ns", "i8"),
        ("min_ns", "i8"),
        ("max_ns", "i8"),
    ]
)
TOTALS_KEY = ("function", "thread", "context", "zone")
LOSSES = np.dtype([*_INTERVAL, ("what", "i8"), ("count", "i8")])

DTYPES: dict[str, np.dtype[Any]] = {"frames": FRAMES, "calls": CALLS, "totals": TOTALS, "losses": LOSSES}


def make(dtype: np.dtype[Any], length: int, **columns: Any) -> Rows:
    """A table with the given columns, and zero in the others."""
    rows = np.zeros(length, dtype)
    for name, values in columns.items():
        rows[name] = values
    return rows


def concatenate(parts: Sequence[Rows], dtype: np.dtype[Any]) -> Rows:
    # As opaque items: numpy copies structured rows field by field, which is several times slower.
    opaque = np.dtype((np.void, dtype.itemsize))
    return np.concatenate([np.empty(0, opaque), *(part.view(opaque) for part in parts)]).view(dtype)


def in_time_order(rows: Rows) -> Rows:
    starts_ns = rows["start_ns"]
    return rows if (starts_ns[1:] >= starts_ns[:-1]).all() else rows.take(np.argsort(starts_ns, kind="stable"))


def run_starts(*columns: NDArray[Any]) -> NDArray[np.intp]:
    """The first index of each run over which no column changes."""
    changed = np.zeros(len(columns[0]), bool)
    changed[:1] = True
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(changed)


def combine_totals(totals: Rows, key: Sequence[str]) -> Rows:
    """One row for each value of `key`, in its order. Columns outside the key come from the first row."""
    totals = totals.take(np.lexsort([totals[name] for name in reversed(key)]))
    firsts = run_starts(*(totals[name] for name in key))
    combined = totals.take(firsts)
    for name, operation in (("count", np.add), ("total_ns", np.add), ("min_ns", np.minimum), ("max_ns", np.maximum)):
        combined[name] = operation.reduceat(totals[name], firsts)
    return combined
