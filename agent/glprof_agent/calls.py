"""Turns a ring's call records into the columns of the calls table, and sums those into totals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glprof_agent import layout
from glprof_agent.clock import Clock
from glprof_agent.source import Ring
from glprof_protocol import tables
from glprof_protocol.tables import Rows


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
    starts, packed = records["start"].copy(), records["duration_and_function"].copy()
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
    slices_ns = np.arange(first_ns // tables.SLICE_NS, last_ns // tables.SLICE_NS + 1) * tables.SLICE_NS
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
    return tables.make(
        tables.TOTALS,
        len(used),
        start_ns=starts_ns[firsts[run]],
        function=functions[function],
        thread=thread,
        context=context,
        zone=zone,
        **figures,
    )
