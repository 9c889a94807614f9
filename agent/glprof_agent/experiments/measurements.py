"""What one stage of an experiment has measured."""

import numpy as np
from numpy.typing import NDArray

from glprof_agent.shm import layout
from glprof_protocol import surfaces, tables
from glprof_protocol.constants import FrameFlag
from glprof_protocol.gather import TABLES
from glprof_protocol.tables import Rows


def busy_ns(work: Rows) -> NDArray[np.float64]:
    """Of passes or draws, NaN where a timing was lost. It includes the time that one took to submit before the GPU
    began it, since some renderers do vertex work there."""
    return np.where(work["gpu_ns"] < 0, np.nan, work["gpu_ns"] + np.minimum(work["delay_ns"], work["duration_ns"]))


class Measurements:
    def __init__(self, serial: int) -> None:
        self.serial = serial
        self.frame_count = 0
        self.block_count = 0
        self.rows: dict[str, list[Rows]] = {"frames": [], "passes": [], "draws": []}

    def add_frames(self, frames: Rows, probe_flags: Rows) -> None:
        """The stored rows keep the probe's flags, which say the block."""
        own = (probe_flags >> 8 & 0xFF == self.serial & 0xFF) & (frames["flags"] == FrameFlag.EXPERIMENT)
        frames = frames.compress(own)
        frames["flags"] = probe_flags[own] & (1 << 40) - 1
        if len(frames):
            self.rows["frames"].append(frames)
            self.frame_count += len(frames)
            self.block_count = int(frames["flags"][-1] >> 16)

    def table(self, name: str) -> Rows:
        return tables.concatenate(self.rows[name], TABLES[name].dtype)

    def frames(self) -> Rows:
        return surfaces.series(self.table("frames"))

    def gpu_ns(self, frames: Rows) -> NDArray[np.float64]:
        """The busy time of each frame's passes. NaN where it is not known."""
        if not len(frames):
            return np.empty(0)
        passes = self.table("passes")
        numbers = np.searchsorted(frames["start_ns"], passes["start_ns"], "right") - 1
        inside = (numbers >= 0) & (passes["start_ns"] < (frames["start_ns"] + frames["duration_ns"])[numbers])
        sums_ns = np.bincount(numbers[inside], busy_ns(passes)[inside], len(frames))
        return np.where(np.bincount(numbers[inside], minlength=len(frames)) > 0, sums_ns, np.nan)

    def by_block(self, frames: Rows, values: NDArray[np.float64], *, has_warm_up: bool) -> NDArray[np.float64]:
        """The median of each finished block."""
        blocks = frames["flags"] >> 16
        kept = ~np.isnan(values) & (blocks < self.block_count)
        if has_warm_up:
            kept &= frames["flags"] & layout.FRAME_WARM_UP == 0
        order = np.lexsort([values[kept], blocks[kept]])
        blocks, values = blocks[kept][order], values[kept][order]
        firsts = tables.run_starts(blocks)
        lasts = np.r_[firsts[1:], len(blocks)][: len(firsts)] - 1
        medians = np.full(self.block_count, np.nan)
        medians[blocks[firsts]] = (values[(firsts + lasts) // 2] + values[(firsts + lasts + 1) // 2]) / 2
        return medians
