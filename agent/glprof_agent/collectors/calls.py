"""The `calls` and `totals` levels: turns a ring's call records into the calls table, and sums those into totals."""

import os
from functools import partial

import numpy as np

from glprof_agent.capture.collector import Collector, Probes
from glprof_agent.capture.process_capture import NEVER_NS, ProcessCapture
from glprof_agent.capture.spare_time import SpareTime
from glprof_agent.shm import library
from glprof_agent.shm.call_words import Calls, WordReader
from glprof_agent.shm.decode import Columns
from glprof_agent.shm.pool import MOST_RECORDS
from glprof_agent.shm.process_reader import Ring
from glprof_protocol import tables
from glprof_protocol.constants import NOT_MEASURED, LossReason, Lost
from glprof_protocol.levels.calls import CALLS, DETAILS, TOTALS
from glprof_protocol.levels.frames import LOSSES, loss_rows
from glprof_protocol.tables import Rows

_FEW_WORDS = 10_000


class CallCollector(Collector):
    levels = ("calls", "totals", "gpu", "draws")  # The last two for their zones.

    def __init__(self, probes: Probes) -> None:
        super().__init__(probes)
        self._words = WordReader(MOST_RECORDS, TOTALS.dtype)
        self._spare_time = SpareTime()

    def see_events(self, kind: str, columns: Columns, process: ProcessCapture) -> None:
        if kind == "zones" and process.reader.has_ended and process.end_ns == NEVER_NS:
            columns["unbalanced"] |= columns["is_open"]
        elif kind == "totals" and (overflowed := columns["overflowed"] > 0).any():
            names = ("start_ns", "duration_ns", "count", "overflowed")
            process.add(LOSSES, _overflow_losses(*(columns[name][overflowed] for name in names)))

    def pack(self, process: ProcessCapture) -> None:
        for ring in process.reader.rings.values():
            for words in ring.calls.read(ring.call_head):
                work = partial(self._pack_words, words, ring, process)
                # Inside the program, a thread that starves could keep the interpreter's lock from it.
                if len(words) < _FEW_WORDS or process.reader.pid == os.getpid():
                    work()
                else:
                    self._spare_time.run(work)

    def close(self) -> None:
        self._spare_time.close()

    def _pack_words(self, words: Rows, ring: Ring, process: ProcessCapture) -> None:
        found = _kept(self._words.read(words, ring.word_state, self.probes.clock, process.origin_ns), process)
        if len(found.columns["start_ns"]):
            process.send(CALLS, found.columns | found.scope_columns())
            if len(found.draws["call"]):
                process.send(DETAILS, _details(found))
            totals = self._words.totals(found.columns, process.frame_edges_ns)
            process.add(TOTALS, tables.concatenate([totals], TOTALS.dtype))


COLLECTOR = CallCollector


def _details(found: Calls) -> Columns:
    rows = found.draws["call"]
    known = found.draws | {name: values.take(rows) for name, values in found.columns.items() if name in DETAILS.names}
    return dict.fromkeys(DETAILS.names, np.broadcast_to(NOT_MEASURED, len(rows))) | known | found.scope_columns(rows)


def _kept(found: Calls, process: ProcessCapture) -> Calls:
    starts_ns, durations_ns = found.columns["start_ns"], found.columns["duration_ns"]
    if not len(starts_ns):
        return found
    end_ns = int(starts_ns[-1]) + int(durations_ns[-1])
    is_sound = found.is_sound and durations_ns[-1] >= 0 and starts_ns[0] >= -process.origin_ns
    in_gap = process.gaps.touch(starts_ns, durations_ns, process.origin_ns)
    if not is_sound or end_ns > process.now_ns() or in_gap is not None:
        found = _drop_absurd(found, in_gap, process)
        starts_ns = found.columns["start_ns"]
    if len(starts_ns) and (starts_ns[0] < process.start_ns or starts_ns[-1] >= process.end_ns):
        found = found.where((starts_ns >= process.start_ns) & (starts_ns < process.end_ns))
    return found


def _drop_absurd(found: Calls, in_gap: Rows | None, process: ProcessCapture) -> Calls:
    """Calls that hold a gap, and whatever a clock step or a stray write of the program has made."""
    starts_ns, durations_ns, now_ns = found.columns["start_ns"], found.columns["duration_ns"], process.now_ns()
    sound = found.columns["function"] < len(library.function_names())
    sound &= (starts_ns >= -process.origin_ns) & (starts_ns <= now_ns)
    sound &= (durations_ns >= 0) & (durations_ns <= now_ns - starts_ns)
    sound &= starts_ns >= np.maximum.accumulate(np.where(sound, starts_ns, -NEVER_NS))
    if in_gap is not None:
        sound &= ~in_gap
    if count := len(sound) - int(sound.sum()):
        times_ns = starts_ns[~sound].clip(process.start_ns, now_ns)
        counts = {Lost.CALLS: count, Lost.TOTALS: count}
        process.add(LOSSES, loss_rows(int(times_ns.min()), int(times_ns.max()), counts, LossReason.BAD_TIME))
    return found.where(sound)


def _overflow_losses(starts_ns: Rows, durations_ns: Rows, counts: Rows, reasons: Rows) -> Rows:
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
        why=reasons[order][firsts],
    )
