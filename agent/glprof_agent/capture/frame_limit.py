"""`--max-frames`: finds the frame at which a process's series has that many."""

from glprof_protocol import surfaces, tables
from glprof_protocol.tables import Rows

_TABLE = tables.Table(name="", columns="start_ns duration_ns surface:u4 thread:u4")


class FrameLimit:
    def __init__(self, count: int) -> None:
        self._count = self._lacking = count
        self._seen: list[Rows] = []

    def reached_ns(self, frames: Rows) -> int | None:
        """Takes the latest frames. Gives the end of the one that reaches the limit, if any does."""
        self._seen.append(_TABLE.make(len(frames), **{name: frames[name] for name in _TABLE.names}))
        self._lacking -= len(frames)
        if self._lacking > 0:
            return None
        self._seen = [tables.concatenate(self._seen, _TABLE.dtype)]
        series = surfaces.series(self._seen[0])
        self._lacking = self._count - len(series)
        last = series[self._count - 1 : self._count]
        return int(last["start_ns"][0] + last["duration_ns"][0]) if len(last) else None
