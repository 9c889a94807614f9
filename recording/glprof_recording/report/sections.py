"""A report as plain text in titled tables, for a terminal or a page to lay out."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field

from glprof_protocol import notes, units
from glprof_protocol.units import duration
from glprof_recording.queries.calls.counters import COUNTERS
from glprof_recording.queries.calls.zones import walk
from glprof_recording.queries.frames.statistics import frames_per_second
from glprof_recording.queries.gpu.times import lost_timings_sentence
from glprof_recording.queries.selection import label
from glprof_recording.queries.slow_frames import detect
from glprof_recording.queries.target import gathered
from glprof_recording.report.contents import Report

_SLOW_FRAMES_TOLD = 20


@dataclass(frozen=True)
class Section:
    """Any text here may come from the profiled program, so whoever shows it must escape it."""

    title: str
    sentences: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)  # The first holds names, and the others figures.
    rows: list[list[str]] = field(default_factory=list)


def report_sections(report: Report) -> list[Section]:
    """Those that have something to say."""
    makers: list[Callable[[Report], Section]] = [_target, _warnings, _frames, _slow_frames, _functions]
    makers += [_zones, _passes, _programs, _counters, _textures]
    return [section for maker in makers if (section := maker(report)).rows or section.sentences]


def _target(report: Report) -> Section:
    target, selection = report.target, report.selection
    reader = selection.reader
    pid = "" if target.pid is None else f" (pid {target.pid})"
    lines = [f"{shlex.join(target.command)}{pid} on {target.host}"]
    if target.gl_renderer:
        lines.append(f"{target.gl_renderer}, {target.gl_version}")
    if surface := target.surface:
        size = f", {surface.width} × {surface.height}" if surface.width and surface.height else ""
        interval = "" if surface.swap_interval is None else f", swap interval {surface.swap_interval}"
        lines.append(f"Surface: {label(surface)}{size}{interval}")
    choices: list[tuple[str, list[notes.Note], int | None]] = [
        ("surface", [*reader.notes(notes.Surface, selection.process)], None),
        ("thread", [*reader.notes(notes.Thread, selection.process)], selection.thread),
        ("context", [*reader.notes(notes.Context, selection.process)], selection.context),
    ]
    for noun, found, chosen in choices:
        if chosen is not None:
            lines += [f"Only the calls of {noun} {label(note)}" for note in found if note.id == chosen]
        elif len(found) > 1:
            more = f" and {len(found) - 8:,} more" if len(found) > 8 else ""
            lines.append(f"{noun.capitalize()}s, for --{noun}: {', '.join(map(label, found[:8]))}{more}")
    lines.append(f"Gathered: {', '.join(report.header.request.gather) or 'frames'}")
    return Section("Target", lines)


def _warnings(report: Report) -> Section:
    return Section("Warnings", report.warnings)


def _frames(report: Report) -> Section:
    frames, selection = report.frames, report.selection
    noun = "Time slices" if selection.is_sliced else "Frames"
    title = f"{noun} {', '.join(map(str, selection.ranges))}".strip()
    if not frames.count:
        return Section(title, ["There are none."])
    times_ns = (frames.mean_ns, frames.p50_ns, frames.p95_ns, frames.p99_ns, frames.max_ns, report.gpu.mean_ns)
    rates = map(frames_per_second, (frames.mean_ns, frames.low_1_percent_ns, frames.low_01_percent_ns))
    sentences = [] if selection.is_sliced else [report.bound.sentence]
    sentences += [] if report.timer.explanation in report.warnings else [report.timer.explanation]
    if 0 < report.gpu.timed_frames < frames.count - frames.left_out:
        sentences.append(f"The GPU's mean covers the {units.plural(report.gpu.timed_frames, 'frame')} timed in full.")
    return Section(
        title,
        [*sentences, report.probe.explanation],
        ["Count", "Mean", "p50", "p95", "p99", "Max", "GPU mean", "Rate", "1% low", "0.1% low"],
        [[f"{frames.count:,}", *map(duration, times_ns), *rates]],
    )


def _slow_frames(report: Report) -> Section:
    if report.selection.is_sliced or not report.frames.count:
        return Section("Slow frames")
    sentences, advised = [], set()
    for slow in report.slow_frames[:_SLOW_FRAMES_TOLD]:
        sentences.append(f"{slow.cause}: {slow.sentence} {'' if slow.advice in advised else slow.advice}".strip())
        advised.add(slow.advice)
    if (more := report.slow_frame_count - len(sentences)) > 0:
        sentences.append(f"And {more:,} shorter. To see them, choose fewer frames with --frames.")
    return Section(f"Slow frames ({report.slow_frame_count:,})", [*sentences, detect.RULE])


def _functions(report: Report) -> Section:
    if not gathered(report.selection, "calls", "totals"):
        return Section("Functions", ["Gather calls or totals to see which GL functions took the time."])
    whole_ns = sum(total.total_ns for total in report.functions) or 1
    rows = [
        [
            *(total.name, f"{total.count:,}", duration(total.total_ns), units.percent(total.total_ns / whole_ns)),
            *map(duration, (total.min_ns, total.mean_ns, total.max_ns)),
        ]
        for total in report.functions
    ]
    sentences = [] if rows else ["No GL call was recorded here."]
    return Section("Functions", sentences, ["Function", "Count", "Total", "Share", "Min", "Mean", "Max"], rows)


def _zones(report: Report) -> Section:
    rows = [
        [
            "· " * (len(zone.path) - 1) + zone.name + (f" ({zone.unbalanced:,} unbalanced)" if zone.unbalanced else ""),
            f"{zone.count:,}",
            *map(duration, (zone.total_ns, zone.self_ns, zone.child_ns, zone.min_ns, zone.mean_ns, zone.max_ns)),
            *map(duration, (zone.gpu_ns, zone.probe_ns)),
        ]
        for zone in walk(report.zones)
    ]
    note = "Probe is the part of a zone's own time that went to glprof's timers, with their waits for the GPU."
    columns = ["Zone", "Count", "Total", "Own", "Child", "Min", "Mean", "Max", "GPU", "Probe"]
    return Section("Zones", [note] if rows else [], columns, rows)


def _passes(report: Report) -> Section:
    rows = [
        [total.name, duration(total.cpu_ns), duration(total.gpu_ns), units.percent(total.share)]
        for total in report.passes
    ]
    return Section(
        "Passes",
        list(filter(None, [lost_timings_sentence(report.passes)])),
        ["Pass", "CPU", "GPU", "Share"],
        rows,
    )


def _programs(report: Report) -> Section:
    rows = [
        [
            *(total.name, f"{total.draws:,}", duration(total.gpu_ns), units.percent(total.share)),
            *(duration(total.mean_gpu_ns), units.quantity(total.vertices), units.quantity(total.samples)),
        ]
        for total in report.programs
    ]
    sentences = list(filter(None, [lost_timings_sentence(report.programs)]))
    if report.timer.method and not gathered(report.selection, "draws"):
        sentences.append("Gather draws to see which shader program took the GPU's time.")
    return Section("Programs", sentences, ["Program", "Draws", "GPU", "Share", "Mean", "Vertices", "Pixels"], rows)


def _counters(report: Report) -> Section:
    rows = [
        [kind.title, kind.show(summary.mean), kind.show(summary.max)]
        for summary in report.counters
        if summary.mean is not None and (kind := COUNTERS[summary.key])
    ]
    return Section("Counters, a frame", [], ["Counter", "Mean", "Max"], rows)


def _textures(report: Report) -> Section:
    rows = [
        [texture.title, texture.shape, texture.format, units.size(texture.size_bytes)] for texture in report.textures
    ]
    return Section("Largest textures", [], ["Texture", "Size", "Format", "Memory (estimate)"], rows)
