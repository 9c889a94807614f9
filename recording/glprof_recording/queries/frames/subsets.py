"""Selections of some of another's frames."""

import numpy as np

from glprof_protocol.tables import Rows
from glprof_recording.queries.frames.statistics import is_ordinary
from glprof_recording.queries.selection import FrameRange, Selection


def of_numbers(selection: Selection, numbers: Rows) -> Selection:
    """`numbers` are in order, and there is at least one."""
    breaks = np.flatnonzero(np.diff(numbers) > 1)
    firsts, lasts = numbers[np.r_[0, breaks + 1]].tolist(), numbers[np.r_[breaks, -1]].tolist()
    return selection.of_frames(*map(FrameRange, firsts, lasts))


def ordinary_frames(selection: Selection) -> Selection:
    """Those that the mean is taken over. Where there is none, all."""
    numbers = selection.numbers.compress(is_ordinary(selection.frames))
    return of_numbers(selection, numbers) if len(numbers) else selection


def elapsed_ns(selection: Selection) -> int:
    """What a share of frame time is a share of."""
    return int(selection.frames["duration_ns"].sum()) or 1
