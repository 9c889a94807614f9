"""CPU and GPU time by pass: a debug group, or a framebuffer where there is none."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from glprof_protocol.tables import Rows
from glprof_recording.queries._grouping import Columns, grouped, measured, measured_sum
from glprof_recording.queries.frames import ordinary_spans
from glprof_recording.queries.names import Names
from glprof_recording.selection import Selection


@dataclass(frozen=True)
class PassTotal:
    name: str
    cpu_ns: int  # From each stretch's first draw to its end.
    gpu_ns: int | None  # Of the stretches that were timed.
    count: int  # Stretches. A group is cut wherever another begins inside it.
    untimed: int


def pass_totals(selection: Selection) -> list[PassTotal]:
    """Costliest first. A group's figures leave out the groups inside it, so that the rows add up."""
    names = Names(selection)
    zones = names.zones
    sums: dict[str, Counter[str]] = defaultdict(Counter)
    parts = map(_columns, selection.scan("passes", ordinary_spans(selection)))
    for record in grouped(parts, ("zone", "context", "framebuffer")):
        # glprof's own zones mark CPU code, so they name a pass only together with its framebuffer.
        in_group = any(zones[zone].kind == "group" for zone in names.zone_line(record["zone"]) if zone in zones)
        path = names.zone_path(record["zone"])
        name = " › ".join(path if in_group else [*path, names.framebuffer(record["context"], record["framebuffer"])])
        sums[name].update(record)
    found = [
        PassTotal(
            name, sum_["cpu_ns"], measured_sum(sum_, "gpu_ns"), sum_["count"], sum_["count"] - sum_["gpu_ns_rows"]
        )
        for name, sum_ in sums.items()
    ]
    return sorted(found, key=lambda total: (-(total.gpu_ns or 0), -total.cpu_ns, total.name))


def _columns(rows: Rows) -> Columns:
    key = {name: rows[name] for name in ("zone", "context", "framebuffer")}
    return (
        key
        | {"count": np.ones(len(rows), np.int64), "cpu_ns": rows["duration_ns"]}
        | measured("gpu_ns", rows["gpu_ns"])
    )
