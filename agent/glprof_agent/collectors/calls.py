"""The `calls` and `totals` levels: turns a ring's call records into the calls table, and sums those into totals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glprof_agent.capture.collector import Collector
from glprof_agent.capture.process_capture import NEVER_NS, ProcessCapture
from glprof_agent.shm import layout, library
from glprof_agent.shm.clock import Clock
from glprof_agent.shm.decode import Columns
from glprof_agent.shm.process_reader import Ring
from glprof_protocol.constants import SLICE_NS, Lost
from glprof_protocol.levels.calls import CALLS, TOTALS
from glprof_protocol.levels.frames import LOSSES, loss_rows
from glprof_protocol.tables import Rows


class CallCollector(Collector):
    levels = ("calls", "totals", "gpu", "draws")  # The last two for their zones.

    def see_events(self, kind: str, columns: Columns, process: ProcessCapture) -> None:
        if kind == "zones" and process.reader.has_ended and process.end_ns == NEVER_NS:
            columns["unbalanced"] |= columns["is_open"]
        elif kind == "totals" and (overflowed := columns["overflowed"] > 0).any():
            losses = _overflow_losses(*(columns[name][overflowed] for name in ("start_ns", "duration_ns", "count")))
            process.add(LOSSES, losses)

    def pack(self, process: ProcessCapture) -> None:
        for ring in process.reader.rings.values():
            for piece in ring.calls.read(ring.call_head):
                _add_calls(parse(piece, ring, self.probes.clock, process.origin_ns), process)


COLLECTOR = CallCollector


@dataclass
class Calls:
    start_ns: NDArray[np.int64]
    duration_ns: NDArray[np.int64]
    function: NDArray[np.uint16]
    scopes: NDArray[Any]  # Each distinct thread, context and zone.
    scope: NDArray[np.intp] | None  # For each call, its row of `scopes`. None where there is one row.

    def where(self, kept: NDArray[np.bool_]) -> "Calls":
        scope = None if self.scope is None else self.scope[kept]
        return Calls(self.start_ns[kept], self.duration_ns[kept], self.function[kept], self.scopes, scope)

    def columns(self) -> dict[str, Rows]:
        scope = {
            name: np.broadcast_to(values[0], self.start_ns.shape)
            if self.scope is None or values.min() == values.max()
            else values[self.scope]
            for name, values in zip(("thread", "context", "zone"), self.scopes.T, strict=True)
        }
        return {"start_ns": self.start_ns, "duration_ns": self.duration_ns, "function": self.function, **scope}


def parse(records: Rows, ring: Ring, clock: Clock, origin_ns: int) -> Calls:
    starts, packed = records["start"].copy(), records["duration_and_function"].astype(np.uint64)
    functions = packed.astype(np.uint16)
    packed >>= 16
    durations = packed.view(np.int64)
    scopes, scope = np.array([ring.scope], np.uint32), None
    is_scope = functions == layout.SCOPE_RECORD
    if len(changes := np.flatnonzero(is_scope)):
        stated = np.stack([starts[changes], durations[changes], starts[changes] >> 32], axis=1).astype(np.uint32)
        ring.scope = tuple(stated[-1].tolist())
        scopes, rows = np.unique(np.concatenate([scopes, stated]).view("V12"), return_inverse=True)
        scopes = scopes.view(np.uint32).reshape(-1, 3)
        scope = np.repeat(rows.ravel(), np.diff(changes, prepend=-1, append=len(records)) - 1)
        starts, durations, functions = (column[~is_scope] for column in (starts, durations, functions))
    starts_ns = clock.to_ns(starts, origin_ns)
    durations += starts
    durations_ns = clock.to_ns(durations, origin_ns)
    durations_ns -= starts_ns
    return Calls(starts_ns, durations_ns, functions, scopes, scope)


def totals(calls: Calls, frame_edges_ns: NDArray[np.int64]) -> Rows:
    """One row for each function and scope, between each two frame edges or multiples of SLICE_NS."""
    starts_ns, count = calls.start_ns, len(calls.start_ns)
    first_ns, last_ns = int(starts_ns[0]), int(starts_ns[-1])
    slices_ns = np.arange(first_ns // SLICE_NS, last_ns // SLICE_NS + 1) * SLICE_NS
    edges_ns = frame_edges_ns[slice(*np.searchsorted(frame_edges_ns, [first_ns, last_ns + 1]))]
    firsts = np.unique(np.searchsorted(starts_ns, np.concatenate([[first_ns], slices_ns, edges_ns])))

    # Each call gets the number of its row, among all rows that could occur.
    keys = calls.function.astype(np.intp)
    functions = np.arange(int(calls.function.max()) + 1)
    if len(firsts) * len(calls.scopes) * len(functions) > count // 4:  # It then pays to leave out those never called.
        is_called = np.bincount(keys) > 0
        functions, keys = functions[is_called], (np.cumsum(is_called) - 1).take(keys)
    if calls.scope is not None:
        keys += calls.scope * len(functions)
    shape = (len(firsts), len(calls.scopes), len(functions))
    if len(firsts) > 1:
        keys += np.repeat(np.arange(len(firsts)) * (shape[1] * shape[2]), np.diff(firsts, append=count))
    if (size := shape[0] * shape[1] * shape[2]) > 4 * count:
        possible, keys = np.unique(keys, return_inverse=True)
    else:
        possible = np.arange(size)

    counts = np.zeros(len(possible), np.int64)
    np.add.at(counts, keys, 1)  # Quicker than bincount, which looks at the keys twice.
    used = np.flatnonzero(counts)
    figures = {"count": counts[used]}
    for name, operation, start in (("total_ns", np.add, 0), ("min_ns", np.minimum, 2**62), ("max_ns", np.maximum, 0)):
        values = np.full(len(possible), start)
        operation.at(values, keys, calls.duration_ns)
        figures[name] = values[used]
    run, scope, function = np.unravel_index(possible[used], shape)
    thread, context, zone = calls.scopes[scope].T
    return TOTALS.make(
        len(used),
        start_ns=starts_ns[firsts[run]],
        function=functions[function],
        thread=thread,
        context=context,
        zone=zone,
        **figures,
    )


def _add_calls(found: Calls, process: ProcessCapture) -> None:
    starts_ns, durations_ns, now_ns = found.start_ns, found.duration_ns, process.now_ns()
    if not len(starts_ns):
        return
    is_sound = (
        found.function.max() < len(library.function_names())
        and durations_ns.min() >= 0
        and int(durations_ns.max()) <= now_ns - int(starts_ns[0]) <= now_ns + process.origin_ns
        and int(starts_ns[-1]) <= now_ns
        and (starts_ns[1:] >= starts_ns[:-1]).all()
    )
    in_gap = process.gaps.touch(starts_ns, durations_ns, process.origin_ns)
    if not is_sound or in_gap is not None:
        found = _drop_absurd(found, in_gap, process)
    if len(found.start_ns) and (found.start_ns[0] < process.start_ns or found.start_ns[-1] >= process.end_ns):
        found = found.where((found.start_ns >= process.start_ns) & (found.start_ns < process.end_ns))
    if len(found.start_ns):
        process.send(CALLS, found.columns())
        process.add(TOTALS, totals(found, process.frame_edges_ns))


def _drop_absurd(found: Calls, in_gap: Rows | None, process: ProcessCapture) -> Calls:
    """Calls that hold a gap, and whatever a clock step or a stray write of the program has made."""
    starts_ns, durations_ns, now_ns = found.start_ns, found.duration_ns, process.now_ns()
    sound = (found.function < len(library.function_names())) & (starts_ns >= -process.origin_ns) & (starts_ns <= now_ns)
    sound &= (durations_ns >= 0) & (durations_ns <= now_ns - starts_ns)
    sound &= starts_ns >= np.maximum.accumulate(np.where(sound, starts_ns, -NEVER_NS))
    if in_gap is not None:
        sound &= ~in_gap
    if count := len(sound) - int(sound.sum()):
        times_ns = starts_ns[~sound].clip(process.start_ns, now_ns)
        process.add(
            LOSSES, loss_rows(int(times_ns.min()), int(times_ns.max()), {Lost.CALLS: count, Lost.TOTALS: count})
        )
    return found.where(sound)


def _overflow_losses(starts_ns: Rows, durations_ns: Rows, counts: Rows) -> Rows:
    """The totals of one frame overlap in time, and make one row."""
    order = np.argsort(starts_ns, kind="stable")
    starts_ns, ends_ns = starts_ns[order], np.maximum.accumulate((starts_ns + durations_ns)[order])
    firsts = np.flatnonzero(np.r_[True, starts_ns[1:] >= ends_ns[:-1]])
    return LOSSES.make(
        len(firsts),
        start_ns=starts_ns[firsts],
        duration_ns=np.maximum(np.maximum.reduceat(ends_ns, firsts) - starts_ns[firsts] - 1, 0),
        what=Lost.CALLS,
        count=np.add.reduceat(counts[order], firsts),
    )
