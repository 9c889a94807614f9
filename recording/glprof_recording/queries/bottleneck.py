"""Whether the CPU, the GPU or presentation held a selection of frames back."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from glprof_protocol import units
from glprof_protocol.tables import Rows
from glprof_recording.queries.breakdown import PHRASES, Breakdown, breakdown
from glprof_recording.queries.calls.functions import function_kinds
from glprof_recording.queries.calls.overhead import frame_thread_totals
from glprof_recording.queries.frames.statistics import is_incomplete, is_ordinary
from glprof_recording.queries.gpu.times import GpuFrames, gpu_frames
from glprof_recording.queries.selection import Selection
from glprof_recording.queries.target import describe_target, gathered
from glprof_recording.storage.spans import Spans

Verdict = Literal["cpu", "gpu", "presentation", "unclear"]

HEADLINES: dict[Verdict, str] = {
    "cpu": "Held back by the CPU",
    "gpu": "Held back by the GPU",
    "presentation": "Held back by presentation",
    "unclear": "Unclear what held it back",
}
_SATURATED = 0.85
_LITTLE = 0.25
_REFRESH_HZ = np.array([30, 50, 60, 72, 75, 90, 100, 120, 144, 165, 240, 360])


@dataclass(frozen=True)
class Bottleneck:
    verdict: Verdict
    evidence: str

    @property
    def sentence(self) -> str:
        return f"{HEADLINES[self.verdict]}: {self.evidence}"


@dataclass(frozen=True)
class _Shares:
    """Of the frames' time. All but the GPU's are of the thread that ends them."""

    parts: Breakdown
    swap: float
    sync: float | None
    injected: float  # In the probe's own GL work, where a timer's flush waits for the GPU.
    running: float | None
    queued: float  # Waiting for a CPU.
    gpu: float | None
    gpu_beyond_cpu: float

    @property
    def waiting(self) -> float:
        return self.swap + self.waiting_for_gpu

    @property
    def waiting_for_gpu(self) -> float:
        # A driver may spin while it waits.
        return max(self.parts.share("gl_wait"), (self.sync or 0) + min(self.injected, self.gpu_beyond_cpu))


def find_bottleneck(selection: Selection, gpu: GpuFrames | None = None) -> Bottleneck:
    """`gpu` saves reading the passes again, where the caller has them."""
    everyone = replace(selection, thread=None, context=None)
    ordinary = is_ordinary(selection.frames) & (selection.frames["duration_ns"] > 0)
    if selection.is_sliced or not ordinary.any():
        return Bottleneck("unclear", "there is no ordinary frame to judge by.")
    if gpu is None or (selection.thread, selection.context) != (None, None):
        gpu = gpu_frames(everyone)
    shares = _measure(everyone, ordinary, gpu)
    surface = describe_target(selection).surface
    paced_hz = None if surface and surface.swap_interval == 0 else _paced_hz(selection.frames["duration_ns"][ordinary])
    verdict, remark = _judge(shares, paced_hz)
    return Bottleneck(verdict, f"{_describe(shares)}.{f' {remark}' if remark else ''}")


def _judge(shares: _Shares, paced_hz: int | None) -> tuple[Verdict, str]:
    busy, gpu = 1 - shares.waiting, shares.gpu
    # Timestamps around a pass also count the time in which the GPU waits for a slow CPU.
    if gpu is not None and gpu >= _SATURATED and max(shares.waiting, shares.gpu_beyond_cpu) >= _LITTLE:
        return "gpu", ""
    if shares.injected - shares.gpu_beyond_cpu >= _LITTLE:
        return "unclear", "The probe's own work changes these frames too much. Gather less: draws costs most."
    if shares.queued >= 0.5:
        return "unclear", "The machine was too busy to tell."
    if paced_hz and shares.swap >= _LITTLE / 2:
        return "presentation", f"Frames come at a steady {paced_hz} a second, as under vsync."
    if busy >= 0.5:
        if shares.running is not None and shares.running < busy / 2:
            return "unclear", "For the rest it slept or was preempted, as under a frame limiter or on a busy machine."
        if shares.sync is None:
            return "cpu", "Gather calls to rule out waits inside GL."
        return "cpu", ""
    if shares.waiting_for_gpu > shares.swap:
        return "gpu", ""
    if gpu is None:
        return "unclear", "A swap waits for both the GPU and the display; GPU times would tell which."
    return ("gpu" if gpu >= shares.waiting / 2 else "presentation"), ""


def _measure(selection: Selection, ordinary: Rows, gpu: GpuFrames) -> _Shares:
    frames = selection.frames

    def share(values_ns: Rows) -> float | None:
        known = ordinary & (values_ns >= 0)
        return int(values_ns[known].sum()) / int(frames["duration_ns"][known].sum()) if known.any() else None

    swap, sync = share(frames["swap_ns"]) or 0.0, None
    watched = frames[ordinary & ~is_incomplete(selection)]
    if gathered(selection, "calls", "totals") and len(watched):
        totals = frame_thread_totals(selection, Spans.covering(watched))
        kinds = np.array(function_kinds(selection.reader))[totals["function"]]
        # By kind and not by `swap_ns`, since a frame may end at glFinish.
        swap, sync = (
            min(int(totals["total_ns"][kinds == kind].sum()) / int(watched["duration_ns"].sum()), 1.0)
            for kind in ("present", "sync")
        )
    injected, queued = share(frames["injected_ns"]) or 0.0, share(frames["queued_ns"]) or 0.0
    return _Shares(
        breakdown(selection),
        swap,
        sync,
        injected,
        share(frames["cpu_ns"]),
        queued,
        share(gpu.gpu_ns),
        share(gpu.beyond_cpu_ns) or 0.0,
    )


def _paced_hz(durations_ns: Rows) -> int | None:
    """The refresh rate that the frames keep to, if any."""
    median_ns = float(np.median(durations_ns))
    steady = len(durations_ns) >= 10 and (np.abs(durations_ns / median_ns - 1) <= 0.05).mean() >= 0.8
    rates_hz = _REFRESH_HZ[np.abs(_REFRESH_HZ * median_ns / 1e9 - 1) <= 0.01]
    return int(rates_hz[0]) if steady and len(rates_hz) else None


def _describe(shares: _Shares) -> str:
    listed = (f"{units.percent(shares.parts.share(part))} {PHRASES[part]}" for part, _ in shares.parts.longest_first())
    text = f"of frame time, {', '.join(listed)}"
    gpu = "GPU time is not known" if shares.gpu is None else f"the GPU was busy for {units.percent(shares.gpu)} of it"
    return f"{text}; {gpu}"
