"""Decides which cause accounts for a slow frame's extra time."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from glprof_protocol.tables import Rows
from glprof_recording.queries._intervals import time_within_ns, union
from glprof_recording.queries.call_details import has_switches
from glprof_recording.queries.excess import CallExcess, Excess
from glprof_recording.queries.functions import function_kinds
from glprof_recording.queries.slow_frames import is_slow
from glprof_recording.queries.target import gathered

Cause: TypeAlias = Literal[
    "shader-compile", "upload", "sync", "present", "gl-calls", "gpu", "application", "blocked", "preempted", "unknown"
]

_CAUSE_OF_KIND: dict[str, Cause] = {
    "shader": "shader-compile",
    "upload": "upload",
    "sync": "sync",
    "present": "present",
}
# Making a call costs time outside it too: in the caller's loop, in a binding such as PyOpenGL, and in the probe.
_FLOOD_CALLS = 1000
_FLOOD_NS_PER_CALL = 5000
# A frame's single calls are read whole, up to this many.
MAX_CALLS_READ = 2_000_000


@dataclass(frozen=True)
class Blame:
    cause: Cause
    time_ns: float  # The extra time that it accounts for.
    function: int | None = None
    function_ns: float = 0
    is_flood: bool = False
    parts_ns: tuple[tuple[Cause, float], ...] = ()  # Where the extra time went, the most first.


def blame(excess: Excess) -> Blame:
    preempted_ns = float(np.clip(excess.preempted_ns or 0, 0, excess.total_ns))
    rest_ns = excess.total_ns - preempted_ns
    # On a busy machine all work is preempted in proportion. Work that alone would make the frame slow stays the cause.
    if rest_ns <= excess.total_ns / 4 or (
        rest_ns <= preempted_ns and not is_slow(excess.usual_ns + rest_ns, excess.usual_ns)
    ):
        return Blame("preempted", preempted_ns)
    found = _among_calls(excess, excess.calls, preempted_ns) if excess.calls else Blame("present", excess.swap_ns)
    if found.time_ns < rest_ns / 2:
        return Blame("unknown", excess.total_ns, parts_ns=found.parts_ns)
    gpu_ns = _gpu_evidence_ns(excess, found)
    if gpu_ns >= found.time_ns / 2:
        return Blame("gpu", gpu_ns, found.function, found.function_ns)
    return found


def _among_calls(excess: Excess, calls: CallExcess, preempted_ns: float) -> Blame:
    kinds = function_kinds(excess.frame.reader)
    causes = np.array([_CAUSE_OF_KIND.get(kinds[function], "gl-calls") for function in calls.functions], str)
    # The last item is the time outside GL.
    times_ns = np.append(calls.time_ns, excess.total_ns - calls.time_ns.sum()).clip(min=0)
    preempted_in_ns, asleep_outside_ns = _switches_by_place(excess, calls)
    weights = times_ns if preempted_in_ns is None or not preempted_in_ns.any() else preempted_in_ns
    times_ns = (times_ns - preempted_ns * weights / max(weights.sum(), 1)).clip(min=0)
    times_ns, outside_ns = times_ns[:-1], float(times_ns[-1])

    parts_ns: dict[Cause, float] = {"preempted": preempted_ns}
    is_flood = False
    if excess.running_ns is not None:
        asleep_ns = excess.total_ns - excess.running_ns - preempted_ns
        if asleep_outside_ns is None:
            asleep_outside_ns = asleep_ns - times_ns[np.isin(causes, ("sync", "present"))].sum()
        asleep_ns = float(np.clip(min(asleep_ns, asleep_outside_ns), 0, outside_ns))
        parts_ns["unknown" if excess.preempted_ns is None else "blocked"] = asleep_ns
        outside_ns -= asleep_ns
    extra_calls = calls.extra_calls.clip(min=0)
    if (extra := extra_calls.sum()) >= max(_FLOOD_CALLS, calls.calls.sum() / 3):
        is_flood = outside_ns + times_ns[extra_calls >= extra / 100].sum() <= 4 * extra * _FLOOD_NS_PER_CALL
        if outside_ns <= extra * _FLOOD_NS_PER_CALL:
            times_ns, outside_ns = times_ns + outside_ns * extra_calls / extra, 0.0
    parts_ns["unknown" if excess.running_ns is None else "application"] = outside_ns
    for cause in np.unique(causes).tolist():
        parts_ns[cause] = float(times_ns[causes == cause].sum())

    ranked = tuple(sorted(parts_ns.items(), key=lambda part: -part[1]))
    cause, time_ns = next(part for part in ranked if part[0] != "preempted")
    if cause not in causes:
        return Blame(cause, time_ns, parts_ns=ranked)
    worst = int(np.where(causes == cause, times_ns, -1).argmax())
    is_flood = bool(is_flood and extra_calls[worst] >= extra / 100)
    return Blame(cause, time_ns, int(calls.functions[worst]), float(times_ns[worst]), is_flood, ranked)


def _switches_by_place(excess: Excess, calls: CallExcess) -> tuple[Rows | None, float | None]:
    """With `sched`: the time preempted in each function and then outside GL, and the time asleep outside GL."""
    frame = excess.frame
    if not (has_switches(frame) and gathered(frame, "calls")) or calls.calls.sum() > MAX_CALLS_READ:
        return None, None
    single, switches = frame.rows("calls"), frame.rows("off_cpu")
    preempted, asleep = switches[switches["preempted"] > 0], switches[switches["preempted"] == 0]
    by_function_ns = np.bincount(
        single["function"], time_within_ns(union(preempted), single), 1 + calls.functions.max(initial=0)
    )
    return (
        np.append(by_function_ns[calls.functions], preempted["duration_ns"].sum() - by_function_ns.sum()),
        float(asleep["duration_ns"].sum() - time_within_ns(union(asleep), single).sum()),
    )


def _gpu_evidence_ns(excess: Excess, found: Blame) -> float:
    """How much of a wait is explained by more work on the GPU."""
    if found.cause == "gl-calls" and not found.is_flood:
        return excess.gpu_beyond_cpu_ns or 0
    if found.cause == "sync" and excess.calls:
        # A wait that every frame makes grew because of the GPU. One that only this frame makes is itself the fault.
        is_habit = excess.calls.extra_calls[excess.calls.functions == found.function].sum() <= 0
        return (excess.gpu_ns or 0) if is_habit else 0
    return (excess.gpu_ns or 0) if found.cause == "present" else 0
