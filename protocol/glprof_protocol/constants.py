"""Numbers that the probe, the wire and the file agree on. The probe's build reads this, so it imports no library."""

from enum import IntEnum, IntFlag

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
    EVENTS = 5  # Zones, details of calls, counters, stacks, context switches and the like.
    SAMPLES = 6


class FrameFlag(IntFlag):
    """A frame with any of these is left out of ordinary statistics."""

    EXPERIMENT = 1
    GAP = 2  # It holds a suspend, a stop or a step of the clock.
    RECOMPILED = 32  # The driver compiled shaders again, for the queries of `pixels`.
    # These two are never stored: a selection finds them.
    STARTUP = 4
    IDLE = 8  # The program slept until it had something to draw.


class Gap(IntEnum):
    SUSPENDED = 0  # The machine slept.
    STOPPED = 1  # By a signal or a debugger.
    CLOCK_STEP = 2
    PAUSED = 3  # By the program or by --paused. Frames go on; all else is left out.
    NOT_KEPT = 4  # Between the stretches that a trigger kept.
