"""The flight recorder: holds the latest frames of a process back, and lets through only those near a slow one."""

from collections import Counter, deque

import numpy as np
from numpy.typing import NDArray

from glprof_agent.records import loss_rows
from glprof_protocol import codec, tables
from glprof_protocol.codec import Chunk
from glprof_protocol.tables import Gap, Lost, Rows

FRAMES_AROUND = 30
HELD_BYTES = 64 << 20
_NEVER_NS = 2**62
_ALWAYS_KEPT = ("textures", "gaps")  # Their rows hold for later frames too.


class Trigger:
    def __init__(self, process: int, limit_ns: float) -> None:
        self._process, self._limit_ns = process, limit_ns
        self._frames = np.empty(0, tables.FRAMES)  # Not yet kept, but near enough to be.
        self._frame_counts: Counter[int] = Counter()
        self._owed = 0  # Frames still to keep after the last slow one.
        self._kept_ns: deque[list[int]] = deque(maxlen=256)
        self._held: deque[Chunk] = deque()
        self._held_bytes = 0
        self._decided_ns = -_NEVER_NS  # No frame before this can still be kept.
        self._forced: list[tuple[int, int, int]] = []  # Calls that were dropped early, for want of room.
        self._news: list[Chunk] = []

    def admit(self, frames: Rows) -> Rows:
        """Takes the latest frames, and returns those to keep, which may include earlier ones."""
        if not len(frames):
            return frames
        self._frame_counts.update(frames["surface"].tolist())
        frames = tables.concatenate([self._frames, frames], tables.FRAMES)
        # A second window that seldom swaps would be slow every time.
        leading = np.flatnonzero(frames["surface"] == self._frame_counts.most_common(1)[0][0])
        starts_ns = frames["start_ns"][leading]
        ends_ns = starts_ns + frames["duration_ns"][leading]
        wanted = np.arange(len(leading)) < self._owed
        self._owed = max(self._owed - len(leading), 0)
        for slow in np.flatnonzero((ends_ns - starts_ns > self._limit_ns) & (frames["flags"][leading] == 0)).tolist():
            wanted[max(slow - FRAMES_AROUND, 0) : slow + FRAMES_AROUND + 1] = True
            self._owed = max(slow + FRAMES_AROUND + 1 - len(leading), 0)
        edges = np.flatnonzero(np.diff(wanted, prepend=False, append=False))
        for first, after in edges.reshape(-1, 2).tolist():
            self._keep(int(starts_ns[first]), int(ends_ns[after - 1]))

        if len(leading):
            waiting = max(len(leading) - FRAMES_AROUND, int(edges[-1]) if len(edges) else 0)
            self._decided_ns = int(np.r_[starts_ns, ends_ns[-1]][waiting])
        self._frames = frames.compress(frames["start_ns"] >= self._decided_ns)
        return frames.compress(self._are_kept(frames["start_ns"]))

    def hold(self, chunks: list[Chunk]) -> None:
        for chunk in chunks:
            (self._news if chunk.table in _ALWAYS_KEPT else self._held).append(chunk)
            self._held_bytes += 0 if chunk.table in _ALWAYS_KEPT else len(chunk.data) + 400

    def release(self, end_ns: int, *, everything: bool) -> list[Chunk]:
        """The held rows that turned out to be wanted, and start before `end_ns`."""
        released, self._news = self._news, []
        while self._held:
            chunk = self._held[0]
            is_decided = everything or chunk.last_ns < self._decided_ns
            if not is_decided and self._held_bytes <= HELD_BYTES:
                break
            self._held.popleft()
            self._held_bytes -= len(chunk.data) + 400
            if not is_decided and chunk.table == "calls":
                self._forced.append((chunk.first_ns, chunk.last_ns, chunk.rows))
            if any(start_ns <= chunk.last_ns and chunk.first_ns < until_ns for start_ns, until_ns in self._kept_ns):
                rows = codec.decode(chunk)
                kept = self._are_kept(rows["start_ns"]) & (rows["start_ns"] < end_ns)
                released += [chunk] if kept.all() else codec.encode(chunk.table, chunk.process, rows.compress(kept))
        self._forced = [lost for lost in self._forced[-65536:] if lost[1] >= self._decided_ns]
        return released

    def _keep(self, start_ns: int, end_ns: int) -> None:
        last_end_ns = self._kept_ns[-1][1] if self._kept_ns else 0
        if self._kept_ns and start_ns <= last_end_ns:
            self._kept_ns[-1][1] = end_ns
        else:
            self._kept_ns.append([start_ns, end_ns])
            if start_ns > last_end_ns:
                gap = tables.make(
                    tables.GAPS, 1, start_ns=last_end_ns, duration_ns=start_ns - last_end_ns, why=Gap.NOT_KEPT
                )
                self._news += codec.encode("gaps", self._process, gap)
        for first_ns, last_ns, count in self._forced:
            if start_ns <= last_ns < end_ns:
                losses = loss_rows(first_ns, last_ns, {Lost.CALLS: count, Lost.TOTALS: count})
                self._news += codec.encode("losses", self._process, losses)

    def _are_kept(self, times_ns: Rows) -> NDArray[np.bool_]:
        edges_ns = np.array(self._kept_ns, np.int64).ravel()
        return np.asarray(np.searchsorted(edges_ns, times_ns, "right") % 2 == 1)
