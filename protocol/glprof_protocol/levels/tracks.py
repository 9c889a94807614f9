"""Tracks: named values over time, from the program, the system, or the GPU's own counters."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glprof_protocol.levels import Level
from glprof_protocol.notes import Note
from glprof_protocol.tables import INTERVAL, Rank, Rows, Table


class Track(Note, frozen=True, kw_only=True):
    name: str
    unit: str = ""
    source: Literal["program", "system", "vendor", "driver-thread"]
    is_summed: bool = False  # Its rows in one frame add up to the frame's value. Otherwise each is a reading.


# `track` is the id of a Track note. The value is a 64-bit float, in two halves. A vendor counter's row is about one
# pass, and has its context, zone and framebuffer.
TRACKS = Table(
    name="tracks",
    columns=f"{INTERVAL} track:u4 value_high:u4 value_low:u4 context:u4 zone:u4 framebuffer:u4",
    rank=Rank.SUMMARY,
)

LEVELS: list[Level] = []


def value_columns(values: ArrayLike) -> dict[str, Rows]:
    bits = np.asarray(values, np.float64).view(np.uint64)
    return {"value_high": bits >> 32, "value_low": bits & 0xFFFFFFFF}


def values_of(rows: Rows) -> NDArray[np.float64]:
    bits: Rows = rows["value_high"].astype(np.uint64) << 32 | rows["value_low"]
    return bits.view(np.float64)
