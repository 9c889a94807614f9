"""The tables that carry bulk data, as numpy structured arrays.

Every row has a `start_ns`, counted from the start of the recording. A row belongs to the frame in which it starts.
"""

from collections.abc import Sequence
from enum import IntEnum, IntFlag
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Rows: TypeAlias = NDArray[Any]

# Totals are cut at every multiple of this as well as at frame ends, for programs that draw no frames.
SLICE_NS = 100_000_000
NOT_MEASURED = -1
MAX_FUNCTIONS = 4096
MAX_ZONE_DEPTH = 256


class Lost(IntEnum):
    CALLS = 0  # Cannot be listed singly.
    TOTALS = 1  # Calls, already counted as lost, that are missing from the totals too.
    FRAMES = 2
    NOTES = 3
    GPU_TIMINGS = 4
    MARKS = 5  # Zones, details of calls, counters, stacks, context switches and the like.


class FrameFlag(IntFlag):
    """A frame with any of these is left out of ordinary statistics."""

    EXPERIMENT = 1
    GAP = 2  # It holds a suspend, a stop or a step of the clock.


class Gap(IntEnum):
    SUSPENDED = 0  # The machine slept.
    STOPPED = 1  # By a signal or a debugger.
    CLOCK_STEP = 2
    PAUSED = 3  # By the program or by --paused. Frames go on; all else is left out.
    NOT_KEPT = 4  # Between the stretches that a trigger kept.


# Every row is a multiple of 8 bytes long, as numpy is slow on columns that are not aligned.
_INTERVAL = [("start_ns", "i8"), ("duration_ns", "i8")]
_SCOPE = [("thread", "u4"), ("context", "u4"), ("zone", "u4")]

FRAMES = np.dtype(
    [
        *_INTERVAL,
        ("surface", "u4"),
        ("thread", "u4"),
        ("swap_ns", "i8"),
        # Between the program's calls, in work of the probe's own: timer queries and their flushes, thumbnails, stacks.
        ("injected_ns", "i8"),
        # These four are NOT_MEASURED where the frame began on another thread.
        ("cpu_ns", "i8"),
        # Waiting for a CPU. Read only once a millisecond off the CPU has added up, so it may come a few frames late.
        ("queued_ns", "i8"),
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

GAPS = np.dtype([*_INTERVAL, ("why", "i8")])

# More on the draw or upload that has this `start_ns` and `thread`. What does not apply is NOT_MEASURED. `object` is the
# GL name of the texture or buffer, and `vertices` counts one instance.
DETAILS = np.dtype(
    [
        ("start_ns", "i8"),
        ("function", "u4"),
        *_SCOPE,
        *((name, "i8") for name in ("vertices", "instances", "object", "width", "height", "depth", "size_bytes")),
    ]
)
# One thread's sums, for all or part of a frame; then the estimated bytes that the whole process held at their end.
# Vertices given one a call, between glBegin and glEnd, are not here: the totals count those.
COUNTERS = np.dtype(
    [
        ("start_ns", "i8"),
        ("thread", "u4"),
        ("context", "u4"),
        *((name, "i8") for name in ("program_switches", "vertices", "uploaded_bytes", "texture_bytes", "buffer_bytes")),
    ]
)
# From `start_ns` on, that texture of that share group had this size. One that was deleted has no bytes.
TEXTURES = np.dtype(
    [
        ("start_ns", "i8"),
        ("share_group", "u4"),
        ("object", "u4"),
        *((name, "i8") for name in ("width", "height", "depth", "format", "size_bytes")),
    ]
)
# `zone` is the id of a Zone note, and 0 outside any. Zones of one thread nest. A marker has no duration.
# `injected_ns` is as in FRAMES, and includes that of inner zones.
ZONES = np.dtype([*_INTERVAL, *_SCOPE, ("unbalanced", "u4"), ("injected_ns", "i8")])

# The interval is the CPU's, and the GPU began `delay_ns` after it did. Both are NOT_MEASURED where a timing was lost.
_GPU_INTERVAL = [*_INTERVAL, ("delay_ns", "i8"), ("gpu_ns", "i8")]
# A context's work from one draw up to the next change of zone or framebuffer, wait for the GPU, or end of a frame.
# These never overlap within a context, so the GPU time of a frame or a zone is their sum.
PASSES = np.dtype([*_GPU_INTERVAL, *_SCOPE, ("framebuffer", "u4")])
# `start_ns` is that of the call. `program` is the id of a Program note, and 0 for a clear, blit or copy.
DRAWS = np.dtype(
    [
        *_GPU_INTERVAL,
        ("function", "u4"),
        *_SCOPE,
        *((name, "i8") for name in ("program", "vertices", "samples", "primitives")),
        *((name, "i8") for name in ("vertex_invocations", "fragment_invocations")),
    ]
)
OFF_CPU = np.dtype([*_INTERVAL, ("thread", "u4"), ("preempted", "u4")])
# The slow call that has this `start_ns` and `thread` came from the Stack note with that id.
STACKS = np.dtype([*_INTERVAL, ("function", "u4"), ("thread", "u4"), ("stack", "i8")])
# `start_ns` lies in the frame that the Picture note with that id shows.
THUMBNAILS = np.dtype([("start_ns", "i8"), ("surface", "u4"), ("picture", "u4")])

DTYPES: dict[str, np.dtype[Any]] = {
    "frames": FRAMES,
    "calls": CALLS,
    "totals": TOTALS,
    "losses": LOSSES,
    "gaps": GAPS,
    "details": DETAILS,
    "counters": COUNTERS,
    "textures": TEXTURES,
    "zones": ZONES,
    "passes": PASSES,
    "draws": DRAWS,
    "off_cpu": OFF_CPU,
    "stacks": STACKS,
    "thumbnails": THUMBNAILS,
}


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
