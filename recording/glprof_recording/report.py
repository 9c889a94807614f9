"""Everything that a report says about a selection, and its public form as JSON."""

from dataclasses import dataclass
from typing import Any

from glprof_protocol import notes
from glprof_protocol.tables import Lost
from glprof_recording.queries.frames import FrameStatistics, frame_statistics
from glprof_recording.queries.functions import FunctionTotal, function_totals
from glprof_recording.queries.losses import lost_counts, warnings
from glprof_recording.queries.target import Target, describe_target
from glprof_recording.selection import Selection


@dataclass(frozen=True)
class Report:
    selection: Selection
    header: notes.Header
    target: Target
    frames: FrameStatistics
    functions: list[FunctionTotal]
    lost: dict[Lost, int]
    warnings: list[str]


def build_report(selection: Selection) -> Report:
    return Report(
        selection=selection,
        header=selection.reader.header,
        target=describe_target(selection),
        frames=frame_statistics(selection),
        functions=function_totals(selection),
        lost=lost_counts(selection),
        warnings=warnings(selection),
    )


def as_json(report: Report) -> dict[str, Any]:
    """Scripts rely on every key here, so each is named on purpose."""
    return {
        "target": _fields(report.target, "command pid host gl_renderer gl_version"),
        "gather": list(report.header.request.gather),
        "frames": _fields(report.frames, "count mean_ns p50_ns p95_ns p99_ns max_ns") | {"gpu_mean_ns": None},
        "functions": [_fields(total, "name count total_ns min_ns mean_ns max_ns") for total in report.functions],
        "programs": [],
        "zones": [],
        "slow_frames": [],
        "lost": {what.name.lower(): report.lost[what] for what in (Lost.CALLS, Lost.FRAMES, Lost.GPU_TIMINGS)},
        "warnings": report.warnings,
    }


def _fields(source: object, names: str) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names.split()}
