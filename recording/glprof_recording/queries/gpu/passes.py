"""CPU and GPU time by pass: a debug group, or a framebuffer where there is none."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from glprof_protocol.tables import Rows
from glprof_recording.queries._grouping import Columns, grouped, measured, measured_share, measured_sum
from glprof_recording.queries.folding import folded_names
from glprof_recording.queries.frames.statistics import ordinary_spans
from glprof_recording.queries.names import Names
from glprof_recording.queries.selection import Selection


@dataclass(frozen=True)
class PassTotal:
    name: str
    zone: int | None  # Where it is a debug group.
    framebuffer: int | None  # Where it is not.
    # A pass is timed in stretches: a group is cut wherever another begins inside it.
    cpu_ns: int  # From each stretch's first draw to its last.
    gpu_ns: int | None  # Of the stretches that were timed.
    share: float | None  # Of all passes' GPU time.
    untimed: int


def pass_totals(selection: Selection) -> list[PassTotal]:
    """Costliest first. A group's figures leave out the groups inside it, so that the rows add up."""
    names = Names(selection, folds=True)
    zones = names.zones
    places: dict[str, tuple[int | None, int | None]] = {}
    sums: dict[str, Counter[str]] = defaultdict(Counter)
    parts = (_columns(rows, names) for rows in selection.scan("passes", ordinary_spans(selection)))
    named = []
    for record in grouped(parts, ("zone", "context", "framebuffer")):
        # glprof's own zones mark CPU code, so they name a pass only together with its framebuffer.
        in_group = any(zones[zone].kind == "group" for zone in names.zone_line(record["zone"]) if zone in zones)
        path = names.zone_path(record["zone"])
        name = " › ".join(path if in_group else [*path, names.framebuffer(record["context"], record["framebuffer"])])
        named.append((name, record, (record["zone"], None) if in_group else (None, record["framebuffer"])))
    folded = folded_names(name for name, _, _ in named)  # A program may make a new framebuffer for each frame.
    for name, record, place in named:
        sums[folded[name]].update(record)
        places.setdefault(folded[name], place)
    whole_ns = sum(record["gpu_ns"] for record in sums.values())
    found = [
        PassTotal(
            name,
            *places[name],
            cpu_ns=record["cpu_ns"],
            gpu_ns=measured_sum(record, "gpu_ns"),
            share=measured_share(record, "gpu_ns", whole_ns),
            untimed=record["count"] - record["gpu_ns_rows"],
        )
        for name, record in sums.items()
    ]
    return sorted(found, key=lambda total: (-(total.gpu_ns or 0), -total.cpu_ns, total.name))


def _columns(rows: Rows, names: Names) -> Columns:
    key = {"zone": names.fold(rows["zone"]), "context": rows["context"], "framebuffer": rows["framebuffer"]}
    return (
        key
        | {"count": np.ones(len(rows), np.int64), "cpu_ns": rows["duration_ns"]}
        | measured("gpu_ns", rows["gpu_ns"])
    )
