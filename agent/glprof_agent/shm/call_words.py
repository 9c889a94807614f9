"""Turns the words of a call queue into columns, and sums those. The probe's api/call_columns.c does the work."""

import ctypes
from ctypes import byref, c_int64, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from glprof_agent.shm import layout, library
from glprof_agent.shm.clock import Clock
from glprof_protocol.constants import SLICE_NS
from glprof_protocol.tables import Rows

Columns = dict[str, Rows]

_CALL_TYPES = {"start_ns": "i8", "duration_ns": "i8", "function": "u2", "scope": "u2"}
_DRAW_TYPES = {"call": "i8", "vertices": "u4", "instances": "u4"}


class WordState(ctypes.Structure):
    _fields_ = (("start", c_uint64), ("given", c_uint32), ("prefixes", c_uint32 * len(layout.Prefix)))


@dataclass
class Calls:
    columns: Columns
    scopes: Rows  # For each value of `scope`, its thread, context and zone.
    draws: Columns  # `call` is a row of the columns.
    is_sound: bool  # They are in order, of known functions, and do not overlap.

    def where(self, kept: Rows) -> "Calls":
        is_kept = kept[self.draws["call"]]
        draws = {name: values[is_kept] for name, values in self.draws.items()}
        draws["call"] = np.cumsum(kept)[draws["call"]] - 1
        return Calls({name: values[kept] for name, values in self.columns.items()}, self.scopes, draws, self.is_sound)

    def scope_columns(self, rows: Rows | None = None) -> Columns:
        """Of those calls, or of all."""
        scope, names = self.columns["scope"], ("thread", "context", "zone")
        used, count = self.scopes[: int(scope[-1]) + 1], len(scope if rows is None else rows)
        return {
            name: np.ndarray(count, np.uint32, values[:1].tobytes(), strides=(0,))
            if len(used) == 1 or values.min() == values.max()
            else values.take(scope if rows is None else scope.take(rows))
            for name, values in zip(names, used.T, strict=True)
        }


class WordReader:
    """It keeps its arrays, since fresh ones would cost more in page faults than the work itself. What a method returns
    holds until it is next called."""

    def __init__(self, most_words: int, total_type: np.dtype[Any]) -> None:
        self._calls, self._draws = (
            {name: np.empty(most_words, kind) for name, kind in types.items()} for types in (_CALL_TYPES, _DRAW_TYPES)
        )
        self._scopes = np.empty((most_words, 3), np.uint32)
        self._sum_state = np.zeros(c_int64.in_dll(library.load(), "glprof_probe_sum_state_bytes").value, np.uint8)
        self._totals = np.empty(most_words, total_type)

    def read(self, words: Rows, state: WordState, clock: Clock, origin_ns: int) -> Calls:
        calls, draws = _structure(*self._calls.values(), self._scopes, 0), _structure(*self._draws.values(), 0)
        pieces = _structure(*clock.piece_columns, len(clock.piece_columns[0]), origin_ns)
        is_sound = library.load().glprof_probe_read_words(
            _address(words), c_int64(len(words)), byref(state), byref(pieces), byref(calls), byref(draws)
        )
        return Calls(_first(self._calls, calls.last), self._scopes, _first(self._draws, draws.last), is_sound)

    def totals(self, calls: Columns, frame_edges_ns: Rows) -> Rows:
        """One row for each function and scope, between each two frame edges or multiples of SLICE_NS."""
        count, first_ns, last_ns = len(calls["start_ns"]), int(calls["start_ns"][0]), int(calls["start_ns"][-1])
        slices_ns = np.arange(first_ns // SLICE_NS, last_ns // SLICE_NS + 1) * SLICE_NS
        edges_ns = frame_edges_ns[slice(*np.searchsorted(frame_edges_ns, [first_ns, last_ns + 1]))]
        edges_ns = np.sort(np.concatenate([slices_ns, edges_ns]))
        rows = library.load().glprof_probe_sum_calls(
            byref(_structure(*calls.values(), self._scopes, count)),
            *(_address(edges_ns), c_int64(len(edges_ns)), _address(self._sum_state), _address(self._totals)),
        )
        return self._totals[:rows]


def _first(columns: Columns, count: int) -> Columns:
    return {name: values[:count] for name, values in columns.items()}


def _address(array: Rows) -> c_void_p:
    return c_void_p(array.ctypes.data)


def _structure(*fields: Rows | int) -> Any:
    """For C: a pointer for each array, and then the numbers."""
    addresses = [field.ctypes.data for field in fields if not isinstance(field, int)]
    return _structure_type(len(addresses), len(fields) - len(addresses))(*addresses, *fields[len(addresses) :])


@cache
def _structure_type(pointers: int, numbers: int) -> type[ctypes.Structure]:
    kinds = [c_void_p] * pointers + [c_int64] * numbers
    names = [*map(str, range(len(kinds) - 1)), "last"]
    return type("Fields", (ctypes.Structure,), {"_fields_": list(zip(names, kinds, strict=True))})
