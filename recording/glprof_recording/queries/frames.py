"""Statistics of frame times."""

from dataclasses import dataclass

import numpy as np

from glprof_recording.selection import Selection


@dataclass(frozen=True)
class FrameStatistics:
    """Percentiles go by nearest rank, so that each is the time of a real frame. Without frames, all are None."""

    count: int
    total_ns: int | None = None
    mean_ns: int | None = None
    min_ns: int | None = None
    p50_ns: int | None = None
    p95_ns: int | None = None
    p99_ns: int | None = None
    max_ns: int | None = None


def frame_statistics(selection: Selection) -> FrameStatistics:
    durations_ns = np.sort(selection.frames["duration_ns"])
    if not (count := len(durations_ns)):
        return FrameStatistics(0)

    def percentile_ns(percent: int) -> int:
        return int(durations_ns[-(-count * percent // 100) - 1])

    total_ns = int(durations_ns.sum())
    return FrameStatistics(
        count=count,
        total_ns=total_ns,
        mean_ns=round(total_ns / count),
        min_ns=int(durations_ns[0]),
        p50_ns=percentile_ns(50),
        p95_ns=percentile_ns(95),
        p99_ns=percentile_ns(99),
        max_ns=int(durations_ns[-1]),
    )
