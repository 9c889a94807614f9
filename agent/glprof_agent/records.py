"""Turns a ring's frame records and marks into rows of the tables."""

from collections.abc import Iterator

import numpy as np

from glprof_agent.clock import Clock
from glprof_agent.layout import MarkKind
from glprof_protocol import tables
from glprof_protocol.tables import NOT_MEASURED, FrameFlag, Lost, Rows

# For each kind of mark, its table and the names of its values.
_GPU = ("end", "gpu_start", "gpu_ns")
_MARKS: dict[int, tuple[str, tuple[str, ...]]] = {
    MarkKind.TOTAL: ("totals", ("end", "count", "total_ns", "min_ns", "max_ns")),
    MarkKind.OVERFLOW: ("totals", ("end", "count", "total_ns", "min_ns", "max_ns")),
    MarkKind.DETAIL: ("details", ("vertices", "instances", "object", "width", "height", "depth", "size_bytes")),
    MarkKind.COUNTERS: (
        "counters",
        ("program_switches", "vertices", "uploaded_bytes", "texture_bytes", "buffer_bytes"),
    ),
    MarkKind.TEXTURE: ("textures", ("share_group", "object", "width", "height", "depth", "format", "size_bytes")),
    MarkKind.ZONE: ("zones", ("end", "unbalanced", "injected_ns")),
    MarkKind.PASS: ("passes", (*_GPU, "framebuffer")),
    MarkKind.DRAW: (
        "draws",
        (*_GPU, "program", "vertices", "samples", "primitives", "vertex_invocations", "fragment_invocations"),
    ),
}


def frame_rows(records: Rows, clock: Clock) -> Rows:
    """In nanoseconds of the monotonic clock."""
    now_ns = clock.now_ns()
    ends_ns = clock.to_ns(records["end"]).clip(0, now_ns)
    starts_ns = clock.to_ns(records["start"]).clip(0, ends_ns)
    copied = ("surface", "thread", "cpu_ns", "queued_ns", "voluntary_switches", "involuntary_switches")
    return tables.make(
        tables.FRAMES,
        len(records),
        start_ns=starts_ns,
        duration_ns=ends_ns - starts_ns,
        swap_ns=(records["swap_ticks"] * clock.ns_per_tick).clip(0, ends_ns - starts_ns),
        injected_ns=(records["injected_ticks"] * clock.ns_per_tick).clip(0, ends_ns - starts_ns),
        flags=records["flags"] & FrameFlag.EXPERIMENT,
        **{name: records[name] for name in copied},
    )


def mark_rows(marks: Rows, clock: Clock, origin_ns: int) -> Iterator[tuple[str, Rows]]:
    now_ns = clock.now_ns() - origin_ns
    for kind in np.flatnonzero(np.bincount(marks["kind"])).tolist():
        if kind not in _MARKS:
            continue
        table, value_names = _MARKS[kind]
        chosen = marks.compress((marks["kind"] == kind) & (marks["function"] < tables.MAX_FUNCTIONS))
        columns = {name: chosen[name] for name in ("function", "thread", "context", "zone")}
        columns |= zip(value_names, chosen["values"].T.clip(NOT_MEASURED, 2**61), strict=False)
        columns["start_ns"] = starts_ns = clock.to_ns(chosen["start"], origin_ns).clip(-origin_ns, now_ns)
        if "end" in columns:
            columns["duration_ns"] = clock.to_ns(columns["end"], origin_ns).clip(starts_ns, now_ns) - starts_ns
        if "gpu_start" in columns:
            delays_ns = clock.to_ns(columns["gpu_start"], origin_ns).clip(starts_ns, now_ns) - starts_ns
            columns["delay_ns"] = np.where(columns["gpu_ns"] < 0, NOT_MEASURED, delays_ns)
        if table == "totals":
            for name in ("total_ns", "min_ns", "max_ns"):
                columns[name] = np.rint(columns[name] * clock.ns_per_tick).clip(0, 2**61)
        dtype = tables.DTYPES[table]
        yield table, tables.make(dtype, len(chosen), **{name: columns[name] for name in dtype.names or ()})
        if kind == MarkKind.OVERFLOW and len(chosen):
            yield "losses", _overflow_losses(starts_ns, columns["duration_ns"], columns["count"])


def loss_rows(start_ns: int, end_ns: int, counts: dict[Lost, int]) -> Rows:
    whats = [what for what, count in counts.items() if count]
    duration_ns, lost = max(end_ns - start_ns, 0), [counts[what] for what in whats]
    return tables.make(tables.LOSSES, len(whats), start_ns=start_ns, duration_ns=duration_ns, what=whats, count=lost)


def _overflow_losses(starts_ns: Rows, durations_ns: Rows, counts: Rows) -> Rows:
    """The totals of one frame overlap in time, and make one row."""
    order = np.argsort(starts_ns, kind="stable")
    starts_ns, ends_ns = starts_ns[order], np.maximum.accumulate((starts_ns + durations_ns)[order])
    firsts = np.flatnonzero(np.r_[True, starts_ns[1:] >= ends_ns[:-1]])
    return tables.make(
        tables.LOSSES,
        len(firsts),
        start_ns=starts_ns[firsts],
        duration_ns=np.maximum(np.maximum.reduceat(ends_ns, firsts) - starts_ns[firsts] - 1, 0),
        what=Lost.CALLS,
        count=np.add.reduceat(counts[order], firsts),
    )
