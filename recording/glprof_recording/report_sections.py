"""A report as plain text in titled tables, for a terminal or a page to lay out."""

import shlex
from dataclasses import dataclass, field

from glprof_protocol import units
from glprof_recording.report import Report


@dataclass(frozen=True)
class Section:
    """Any text here may come from the profiled program, so whoever shows it must escape it."""

    title: str
    sentences: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)  # The first holds names, and the others figures.
    rows: list[list[str]] = field(default_factory=list)


def report_sections(report: Report) -> list[Section]:
    target, frames = report.target, report.frames
    times_ns = (frames.mean_ns, frames.p50_ns, frames.p95_ns, frames.p99_ns, frames.max_ns)
    functions = [
        [
            total.name,
            f"{total.count:,}",
            *map(units.duration, (total.total_ns, total.min_ns, total.mean_ns, total.max_ns)),
        ]
        for total in report.functions
    ]
    return [
        Section("Target", [f"{shlex.join(target.command)} on {target.host}"]),
        Section("Warnings", report.warnings),
        Section(
            "Frames",
            columns=["Count", "Mean", "p50", "p95", "p99", "Max"],
            rows=[[f"{frames.count:,}", *map(units.duration, times_ns)]],
        ),
        Section("Functions", columns=["Function", "Count", "Total", "Min", "Mean", "Max"], rows=functions),
    ]
