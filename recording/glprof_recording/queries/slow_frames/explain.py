"""Slow frames, each with its cause and a sentence that one can act on."""

from dataclasses import dataclass, replace

import numpy as np

from glprof_protocol import notes, tables, units
from glprof_protocol.constants import MAX_FUNCTIONS
from glprof_protocol.levels.calls import ZONES, combine_totals
from glprof_protocol.levels.stacks import Stack
from glprof_protocol.tables import Rows
from glprof_recording.queries._intervals import ends_ns, scan_overlapping
from glprof_recording.queries.calls.functions import function_kinds, function_names
from glprof_recording.queries.gpu.passes import pass_totals
from glprof_recording.queries.names import Names, caller, describe_stack_frame
from glprof_recording.queries.selection import Selection, label
from glprof_recording.queries.slow_frames.classify import MAX_CALLS_READ, Attribution, Cause, Part, classify
from glprof_recording.queries.slow_frames.detect import SlowFrames, find_slow_frames
from glprof_recording.queries.slow_frames.excess import CallExcess, Excess, measure_excess
from glprof_recording.queries.target import gathered

MAX_EXPLAINED = 200

ADVICE: dict[Cause, str] = {
    "shader-compile": "Compile and link while loading, or on another thread with a shared context.",
    "upload": "Upload while loading, or spread the upload over several frames.",
    "sync": "Read into a pixel buffer or set a fence, and fetch the result a frame or two later.",
    "present": "Look at vsync and the compositor, and at work that the driver put off until the swap.",
    "gl-calls": "Batch the calls, or move the costly ones out of the frame.",
    "gpu": "Gather draws to see which program took the time.",
    "application": "Put zones around the program's own code there, or run a CPU profiler on it.",
    "blocked": "Look for a sleep, a lock or I/O there.",
    "preempted": "Look at what else ran on that machine, or give the thread a core of its own.",
    "unknown": "",
}
_ADVICE_BY_KIND = {
    "draw": "Look at the draw's size. A driver may also finish a shader at its first draw: draw once while loading.",
    "window-system": "Outside start-up, avoid making or switching contexts and surfaces.",
}
_START_UP = "This first frame includes the program's start-up."
_GAPS = np.dtype([("start_ns", "i8"), ("duration_ns", "i8"), ("pair", "i8")])
_PLACES: dict[Part, str] = {
    "shader-compile": "compiling shaders",
    "upload": "in uploads",
    "sync": "in calls that wait for the GPU",
    "present": "in the swap",
    "gl-calls": "in other GL calls",
    "application": "running outside GL",
    "blocked": "asleep outside GL",
    "preempted": "ready to run but kept off the CPU",
    "probe": "in the probe's own timers, stacks or thumbnails",
    "off-cpu": "asleep or preempted outside GL",
    "outside": "outside GL",
}


@dataclass(frozen=True)
class SlowFrame:
    frame: int
    duration_ns: int
    usual_ns: int
    cause: Cause
    function: str | None
    finding: str  # Where the extra time went, as a phrase.
    advice: str
    stack: Stack | None  # Of the longest call to `function`.

    @property
    def sentence(self) -> str:
        took, more = units.duration(self.duration_ns), units.duration(self.duration_ns - self.usual_ns)
        return f"Frame {self.frame} took {took}, {more} more than usual: {self.finding}."


def explain_slow_frames(
    selection: Selection, slow: SlowFrames | None = None, count: int = MAX_EXPLAINED
) -> list[SlowFrame]:
    """The `count` longest, longest first."""
    names, longest = Names(selection), (slow or find_slow_frames(selection)).longest(selection, count)
    return [explain(selection, number, usual_ns, names) for number, usual_ns in longest]


def explain(selection: Selection, number: int, usual_ns: int, names: Names) -> SlowFrame:
    excess = measure_excess(selection, number, usual_ns)
    found = classify(excess)
    stack = None if found.function is None else _stack(excess.frame, found.function, names)
    return SlowFrame(
        frame=number,
        duration_ns=usual_ns + excess.total_ns,
        usual_ns=usual_ns,
        cause=found.cause,
        function=None if found.function is None else function_names(selection.reader)[found.function],
        finding=_Teller(excess, found, names).finding(stack),
        advice=_START_UP if number == 0 and _makes_context(excess) else _advice(excess, found),
        stack=stack,
    )


def _advice(excess: Excess, found: Attribution) -> str:
    frame = excess.frame
    if found.cause == "unknown" and excess.calls is None:
        return (
            "Gathering was paused or calls were lost here."
            if gathered(frame, "calls", "totals")
            else "Gather calls to see more."
        )
    if found.cause == "unknown" and excess.preempted_ns is None and not gathered(frame, "sched"):
        return "Gather sched to tell a sleep from preemption."
    if found.cause == "gl-calls" and found.function is not None and not found.is_flood:
        return _ADVICE_BY_KIND.get(function_kinds(frame.reader)[found.function], ADVICE["gl-calls"])
    if found.cause == "gpu" and gathered(frame, "draws"):
        return "Select that frame to see which program took the time."
    if found.cause == "present" and excess.gpu_ns is None:
        return "A swap also waits for the GPU, whose time in this frame is not known."
    return ADVICE[found.cause]


def _makes_context(excess: Excess) -> bool:
    names = function_names(excess.frame.reader)
    called = np.unique(excess.calls.totals["function"]) if excess.calls else ()
    return any("Create" in names[function] and "Context" in names[function] for function in called)


def _stack(frame: Selection, function: int, names: Names) -> Stack | None:
    rows = frame.rows("stacks")
    rows = rows[rows["function"] == function]
    return names.stack(int(rows["stack"][rows["duration_ns"].argmax()])) if len(rows) else None


def _gaps(frame: Selection) -> Rows:
    """The time before each of a frame's calls. `pair` holds the function before, or -1, and the function after."""
    calls = frame.rows("calls")
    starts_ns, functions = np.r_[frame.frames["start_ns"], ends_ns(calls)][:-1], calls["function"].astype(np.int64)
    pairs = np.r_[-1, functions][:-1] * MAX_FUNCTIONS + functions
    return tables.make(_GAPS, len(calls), start_ns=starts_ns, duration_ns=calls["start_ns"] - starts_ns, pair=pairs)


class _Teller:
    def __init__(self, excess: Excess, found: Attribution, names: Names) -> None:
        self._excess, self._found, self._names, self._frame = excess, found, names, excess.frame
        self._functions = function_names(excess.frame.reader)

    def finding(self, stack: Stack | None) -> str:
        found = self._found
        # The GPU works on while the thread waits for a CPU, so those two times do not add up.
        if found.cause in ("unknown", "gpu") or found.preempted_ns < self._excess.total_ns / 4:
            return self._main_part(stack)
        return f"{self._main_part(stack)}; another {units.duration(found.preempted_ns)} went to waiting for a CPU"

    def _main_part(self, stack: Stack | None) -> str:
        found, calls = self._found, self._excess.calls
        time = units.duration(found.time_ns)
        if found.cause == "unknown":
            return self._unknown()
        if found.cause == "gpu":
            return self._gpu()
        if calls and found.function is not None:
            place = caller(stack) if stack else None
            return self._in_function(calls, found.function) + (
                f", called from {describe_stack_frame(place)}" if place else ""
            )
        where = self._outside_gl(calls) if calls and found.cause in ("application", "blocked") else ""
        return f"{time} {_PLACES[found.cause]}{where}{self._meanwhile() if found.cause == 'blocked' else ''}"

    def _in_function(self, calls: CallExcess, function: int) -> str:
        found, name = self._found, self._functions[function]
        totals = combine_totals(calls.totals[calls.totals["function"] == function], ["zone"])
        where = self._in_zone(int(totals["zone"][totals["total_ns"].argmax()])) if len(totals) else ""
        time, count = units.duration(found.time_ns), int(totals["count"].sum())
        if found.is_flood:
            return f"{time} on {round(calls.extra_calls.sum()):,} more GL calls than usual, above all {name}{where}"
        with_preemption_ns = calls.time_ns[calls.functions == function].sum()
        one = "one of " if totals["max_ns"].max(initial=0) >= 0.9 * with_preemption_ns else ""
        what = f"{one}{count:,} calls of {name}" if count > 1 else name
        own = f"{units.duration(found.function_ns)} in {what}{where}"
        kind = "in GL calls" if found.cause == "gl-calls" else _PLACES[found.cause]
        return own if found.function_ns >= 0.8 * found.time_ns else f"{time} {kind}, of which {own}"

    def _gpu(self) -> str:
        found, heavy = self._found, self._excess.gpu_frame
        when = "" if heavy.ranges == self._frame.ranges else " in a frame just before"
        text = f"the GPU worked {units.duration(found.time_ns)} longer{when}"
        usual_ns = {total.name: total.gpu_ns for total in pass_totals(replace(self._excess.usual_frame, thread=None))}
        grown_ns = {total.name: (total.gpu_ns or 0) - (usual_ns.get(total.name) or 0) for total in pass_totals(heavy)}
        name, time_ns = max(grown_ns.items(), key=lambda item: item[1], default=("", 0))
        if time_ns >= found.time_ns / 2 and len(grown_ns | usual_ns) > 1:
            text += f", mostly in pass “{name}”"
        return text if found.function is None else f"{text}, and {self._functions[found.function]} waited for it"

    def _unknown(self) -> str:
        excess = self._excess
        if excess.calls is None:
            if excess.running_ns is None:
                return "nothing that was gathered shows why"
            running_ns = float(np.clip(excess.running_ns, 0, excess.total_ns))
            return (
                f"{units.duration(running_ns)} running and {units.duration(excess.total_ns - running_ns)} off the CPU"
            )
        parts = [part for part in self._found.parts_ns[:3] if part[1] >= excess.total_ns / 10]
        listed = ", ".join(f"{units.duration(time_ns)} {_PLACES[cause]}" for cause, time_ns in parts)
        return listed or "no one part of it stands out"

    def _outside_gl(self, calls: CallExcess) -> str:
        """Between which two functions the time grew, if most of it lies between the same two."""
        if not gathered(self._frame, "calls") or calls.calls.sum() > MAX_CALLS_READ:
            return ""
        gaps, usual_gaps = _gaps(self._frame), _gaps(self._excess.usual_frame)
        if len(gaps) < max(calls.calls.sum(), 1):
            return ""
        pairs, indexes = np.unique(np.r_[gaps["pair"], usual_gaps["pair"]], return_inverse=True)
        grown_ns = np.bincount(indexes, np.r_[gaps["duration_ns"], -usual_gaps["duration_ns"]])
        if grown_ns.max() < max(self._found.time_ns / 2, 1):
            return ""
        gaps = gaps[gaps["pair"] == pairs[grown_ns.argmax()]]
        start_ns, duration_ns, pair = gaps[gaps["duration_ns"].argmax()].item()
        zone = self._in_zone(self._zone_over(start_ns, start_ns + duration_ns))
        previous, following = divmod(pair, MAX_FUNCTIONS)
        if previous < 0:
            return f"{zone}, before its first GL call ({self._functions[following]})"
        return f"{zone}, between {self._functions[previous]} and {self._functions[following]}"

    def _zone_over(self, start_ns: int, end_ns: int) -> int:
        """The innermost zone that covers most of that time."""
        rows: Rows = tables.concatenate(list(scan_overlapping(self._frame, "zones")), ZONES.dtype)
        covered_ns = np.minimum(ends_ns(rows), end_ns) - np.maximum(rows["start_ns"], start_ns)
        return int(rows["zone"][covered_ns > (end_ns - start_ns) / 2].max(initial=0))

    def _in_zone(self, zone: int) -> str:
        return f", in zone “{' › '.join(self._names.zone_path(zone)[-3:])}”" if zone else ""

    def _meanwhile(self) -> str:
        calls = self._excess.calls
        if not calls or not calls.elsewhere or calls.elsewhere[2] < self._found.time_ns / 2:
            return ""
        thread, function, time_ns = calls.elsewhere
        note = self._frame.reader.note(notes.Thread, self._frame.process, thread)
        name = label(note) if note else thread
        return f", while thread {name} spent {units.duration(time_ns)} in {self._functions[function]}"
