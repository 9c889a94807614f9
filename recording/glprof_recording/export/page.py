"""A report as one HTML page, with no script and nothing to fetch."""

import shlex
from datetime import UTC, datetime, timedelta
from importlib import resources
from pathlib import Path

import jinja2

from glprof_protocol import notes, units
from glprof_recording.comparison.environment import TITLES, environment
from glprof_recording.export import graphs
from glprof_recording.export.output import replacing
from glprof_recording.queries.frames.statistics import is_ordinary
from glprof_recording.queries.target import gathered
from glprof_recording.report.contents import Report
from glprof_recording.report.sections import report_sections

_COSTLIEST_FUNCTIONS = 8
_MACHINE = ("gl_renderer", "gl_version", "cpu", "kernel", "host", "surface_size", "vsync")


def write_page(report: Report, path: Path) -> None:
    with replacing(path.expanduser()) as file:
        file.write(render_page(report).encode(errors="replace"))


def render_page(report: Report) -> str:
    selection, header = report.selection, report.header
    source = resources.files(__package__).joinpath("page.html.j2").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined).from_string(
        source
    )
    ordinary = is_ordinary(selection.frames) & (not selection.is_sliced)
    durations_ns = selection.frames["duration_ns"][ordinary]
    shown = []
    if ordinary.any():
        shown.append(graphs.frame_graph(selection.numbers[ordinary], durations_ns, report.gpu.gpu_ns[ordinary]))
        shown.append(graphs.distribution_graph(durations_ns))
    found = environment(selection)
    processes = selection.reader.notes(notes.Process, selection.process)
    return template.render(
        name=processes[0].name if processes else shlex.join(header.command[:1]),
        subtitle=_subtitle(report),
        headline=_headline(report),
        warnings=report.warnings,
        graphs=shown,
        width_px=graphs.WIDTH_PX,
        height_px=graphs.HEIGHT_PX,
        shares=_shares(report),
        sections=[section for section in report_sections(report) if section.title not in ("Target", "Warnings")],
        fact_lists={
            "Hardware and driver": [(TITLES[name], found[name] or "not known") for name in _MACHINE],
            "Method": [*((TITLES[name], found[name]) for name in ("command", "gather", "frame_end")), *_method(report)],
        },
        identity=f"{header.identity}, made with glprof {header.glprof_version}",
    )


def _subtitle(report: Report) -> str:
    started = datetime.fromtimestamp(0, UTC) + timedelta(seconds=report.header.started_unix_ns // 10**9)
    selection = report.selection
    parts = [report.target.gl_renderer, report.target.host, f"{started:%Y-%m-%d %H:%M} UTC"]
    if selection.ranges:
        parts.append(f"frames {', '.join(map(str, selection.ranges))}")
    parts += [f"{noun} {chosen} only" for noun in ("thread", "context") if (chosen := getattr(selection, noun))]
    return " · ".join(filter(None, parts))


def _headline(report: Report) -> list[tuple[str, str]]:
    frames = report.frames
    if report.selection.surface is None:
        return [("Frames", "0"), ("GL calls", units.quantity(sum(total.count for total in report.functions) or None))]
    times_ns = {"Mean": frames.mean_ns, "Median": frames.p50_ns, "p99": frames.p99_ns, "Longest": frames.max_ns}
    return [
        ("Frames", f"{frames.count:,}"),
        ("Frames a second", f"{1e9 / frames.mean_ns:,.1f}" if frames.mean_ns else units.ABSENT),
        *(
            (label, units.duration(time_ns))
            for label, time_ns in (times_ns | {"GPU, mean": report.gpu.mean_ns}).items()
        ),
    ]


def _shares(report: Report) -> list[tuple[str, float, str]]:
    """Each function's name, its time against the costliest's, and its figures."""
    all_ns = sum(total.total_ns for total in report.functions)
    return [
        (
            total.name,
            total.total_ns / report.functions[0].total_ns,
            f"{units.duration(total.total_ns)} · {units.percent(total.total_ns / all_ns)}",
        )
        for total in report.functions[:_COSTLIEST_FUNCTIONS]
        if all_ns
    ]


def _method(report: Report) -> list[tuple[str, str]]:
    selection, header = report.selection, report.header
    calls, overhead = "Not gathered.", report.probe.explanation
    if gathered(selection, "calls", "totals"):
        calls = (
            "A library inside the program read the clock before and after each call. A driver that queues "
            "work charges it to the call that waits for it, often the swap."
        )
        if header.call_floor_ns is not None:
            overhead += f" About {units.duration(header.call_floor_ns)} lies inside each call's own time."
        overhead += " The times include all this, unless a warning at the top says otherwise."
    return [
        ("Clock", header.clock),
        ("Frame time", "From the end of one frame to the end of the next. Each percentile is that of a real frame."),
        ("Call time", calls),
        ("GPU time", report.timer.explanation),
        ("Profiler's overhead", overhead),
    ]
