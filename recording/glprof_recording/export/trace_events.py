"""Writes events in the JSON of Chrome's trace format, a table at a time."""

import json
from collections.abc import Callable, Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from glprof_protocol.tables import Rows
from glprof_recording.export import text_columns

Column = NDArray[Any]

# Lanes that are not threads get ids above any that Linux gives to one.
_FIRST_LANE = 1 << 23
_BATCH_BYTES = 1 << 20
_USUAL_EVENT_BYTES = 200
MAX_TEXT_BYTES = 1000


class TraceEvents:
    """The events of one process. Each is written with a comma before it, so the caller writes the first."""

    def __init__(self, file: BinaryIO, pid: int) -> None:
        self._file = file
        self._pid = pid
        self._lanes: dict[object, int] = {}

    def name_thread(self, thread: int, name: str, place: int) -> None:
        for key, arguments in (("thread_name", {"name": name}), ("thread_sort_index", {"sort_index": place})):
            event = {"ph": "M", "name": key, "pid": self._pid, "tid": thread, "args": arguments}
            self._file.write(b",\n" + encoded(event))

    def lane(self, key: object, name: str, place: int) -> int:
        """The id of a lane that is not a thread, made when first asked for."""
        if key not in self._lanes:
            self._lanes[key] = _FIRST_LANE + len(self._lanes)
            self.name_thread(self._lanes[key], name, place)
        return self._lanes[key]

    def slices(
        self,
        category: str,
        intervals: Rows,
        threads: Column | int,
        keys: Column,
        name_of: Callable[[int], str],
        arguments: Mapping[str, Column] | None = None,
        *,
        instant: bool = False,
        occasional: Mapping[str, Column] = {},
        texts: Mapping[str, tuple[Column, Callable[[int], str]]] = {},
    ) -> None:
        """Each is named `name_of(key)`. An argument below zero was not measured, and reads null.

        In place of `arguments`, there may be `occasional` ones and `texts`, which are left out where below zero.
        """
        if not len(intervals):
            return
        used, indexes = np.unique(keys, return_inverse=True)
        phase = {"ph": "i", "s": "t"} if instant else {"ph": "X"}
        common = phase | {"cat": category, "pid": self._pid}
        openings = [b",\n" + encoded({"name": name_of(key)} | common)[:-1] for key in used.tolist()]
        threads = np.broadcast_to(threads, len(intervals))
        shaved = _would_overlap(intervals).astype(np.int64)
        step = max(_BATCH_BYTES // (max(map(len, openings)) + MAX_TEXT_BYTES * len(texts) + _USUAL_EVENT_BYTES), 1)
        for part in (slice(first, first + step) for first in range(0, len(intervals), step)):
            present, part_indexes = np.unique(indexes[part], return_inverse=True)
            pieces: list[text_columns.Piece | bytes] = [
                text_columns.choices([openings[index] for index in present], part_indexes),
                *(b',"tid":', text_columns.integers(threads[part])),
                *(b',"ts":', text_columns.thousandths(intervals["start_ns"][part])),
            ]
            if not instant:
                pieces += [b',"dur":', text_columns.thousandths(intervals["duration_ns"][part] - shaved[part])]
                pieces.append(text_columns.choices([b"", b"9"], shaved[part]))
            for number, (name, values) in enumerate((arguments or {}).items()):
                pieces.append((b"," if number else b',"args":{') + encoded(name) + b":")
                pieces.append(text_columns.optional(values[part], values[part] >= 0, b"null"))
            values_of = {name: (values[part], None) for name, values in occasional.items()}
            pieces += _occasional(values_of | {name: (keys[part], text_of) for name, (keys, text_of) in texts.items()})
            self._file.write(text_columns.lines(*pieces, b"}}" if arguments else b"}"))

    def counter(self, name: str, starts_ns: Column, values: Column) -> None:
        """Values below zero were not measured, and are left out."""
        starts_ns, values = starts_ns[values >= 0], values[values >= 0]
        opening = b",\n" + encoded({"name": name, "ph": "C", "pid": self._pid, "tid": self._pid})[:-1] + b',"ts":'
        step = _BATCH_BYTES // _USUAL_EVENT_BYTES
        for part in (slice(first, first + step) for first in range(0, len(values), step)):
            times, numbers = text_columns.thousandths(starts_ns[part]), text_columns.integers(values[part])
            self._file.write(text_columns.lines(opening, times, b',"args":{"value":', numbers, b"}}"))

    def track(self, name: str, starts_ns: Column, values: Column) -> None:
        """Like `counter`, for values with a sign and a fraction. NaN is left out."""
        known = np.isfinite(values)
        opening = b",\n" + encoded({"name": name, "ph": "C", "pid": self._pid, "tid": self._pid})[:-1] + b',"ts":'
        for start_ns, value in zip(starts_ns[known].tolist(), values[known].tolist(), strict=True):
            self._file.write(b'%s%.3f,"args":{"value":%r}}' % (opening, start_ns / 1000, value))


def _occasional(arguments: Mapping[str, tuple[Column, Callable[[int], str] | None]]) -> list[text_columns.Piece]:
    pieces, is_open = [], np.zeros(1, bool)
    for name, (values, text_of) in arguments.items():
        if not (known := values >= 0).any():
            continue
        key = encoded(name) + b":"
        pieces.append(text_columns.choices([b"", b',"args":{' + key, b"," + key], known * (1 + is_open)))
        used, indexes = np.unique(values, return_inverse=True) if text_of else (values[:0], values)
        words = [encoded(text_of(value)) if text_of and value >= 0 else b"" for value in used.tolist()]
        pieces.append(text_columns.choices(words, indexes) if text_of else text_columns.optional(values, known))
        is_open = is_open | known
    return [*pieces, text_columns.choices([b"", b"}"], is_open.astype(np.intp))] if pieces else []


def _would_overlap(intervals: Rows) -> Column:
    """The slices that must end a tenth of a nanosecond early.

    DevTools adds `ts` and `dur` as floats, and drops a slice that begins a rounding error before the last one ends.
    """
    starts_ns, durations_ns = intervals["start_ns"], intervals["duration_ns"]
    ends_ns = starts_ns + durations_ns
    overshoots = starts_ns / 1000 + durations_ns / 1000 > ends_ns / 1000
    # What follows the last is in another chunk.
    return np.asarray(overshoots & (ends_ns == np.append(starts_ns[1:], ends_ns[-1])))


def encoded(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()
