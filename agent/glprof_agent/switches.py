"""When a thread was off the CPU, from the kernel's record of its context switches: see perf_event_open(2)."""

import ctypes
import mmap
import os
import platform
import struct
import time

import numpy as np

from glprof_agent import probe
from glprof_protocol import tables
from glprof_protocol.tables import Rows

_SYSCALLS = {"x86_64": 298, "aarch64": 241}
_TYPE_SOFTWARE, _EVENT_DUMMY, _SAMPLE_TIME, _FLAG_CLOSE_ON_EXEC = 1, 9, 4, 8
# exclude_kernel, exclude_hv, sample_id_all, use_clockid and context_switch
_FLAGS = 1 << 5 | 1 << 6 | 1 << 18 | 1 << 25 | 1 << 26
_RECORD_LOST, _RECORD_SWITCH = 2, 14
_SWITCHED_OUT, _PREEMPTED = 1 << 13, 1 << 14
_HEAD_WORD, _TAIL_WORD = 128, 129
_DATA_BYTES = 1 << 17  # 4096 times off and on again. It counts against the user's limit on locked memory.

# A switch is one of these. A report of lost ones is two, and the second starts with their number.
_UNIT = np.dtype([("type", "u4"), ("misc", "u2"), ("size", "u2"), ("time_ns", "i8")])


class Switches:
    def __init__(self, thread: int) -> None:
        """Raises OSError if the kernel refuses, or the thread has ended."""
        attributes = struct.pack(
            "=IIQQQQQ44xi", _TYPE_SOFTWARE, 96, _EVENT_DUMMY, 0, _SAMPLE_TIME, 0, _FLAGS, time.CLOCK_MONOTONIC
        )
        numbers = (ctypes.c_long(number) for number in (thread, -1, -1, _FLAG_CLOSE_ON_EXEC))
        file = ctypes.CDLL(None, use_errno=True).syscall(
            ctypes.c_long(_SYSCALLS[platform.machine()]), attributes, *numbers
        )
        if file < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        try:
            mapping = mmap.mmap(file, mmap.PAGESIZE + _DATA_BYTES)
        finally:
            os.close(file)
        self._thread = thread
        self._control = np.frombuffer(mapping, np.uint64, _TAIL_WORD + 1)
        self._units = np.frombuffer(mapping, _UNIT, offset=mmap.PAGESIZE)
        self._last = self._units[:0]

    def read(self) -> tuple[Rows, int]:
        """New OFF_CPU rows, in monotonic time, and the number of switches that the kernel had no room for."""
        head, tail = (int(self._control[word]) // _UNIT.itemsize for word in (_HEAD_WORD, _TAIL_WORD))
        probe.fence()
        units = np.concatenate([self._last, self._units.take(np.arange(tail, head), mode="wrap")])
        probe.fence()
        self._control[_TAIL_WORD] = head * _UNIT.itemsize
        self._last = units[-1:]
        is_switch = (units["type"] == _RECORD_SWITCH) & (units["size"] == _UNIT.itemsize)
        is_out = units["misc"] & _SWITCHED_OUT != 0
        outs = np.flatnonzero((is_switch & is_out)[:-1] & (is_switch & ~is_out)[1:])
        reports = np.flatnonzero(((units["type"] == _RECORD_LOST) & (units["size"] == 2 * _UNIT.itemsize))[:-1])
        rows = tables.make(
            tables.OFF_CPU,
            len(outs),
            start_ns=units["time_ns"][outs],
            duration_ns=units["time_ns"][outs + 1] - units["time_ns"][outs],
            thread=self._thread,
            preempted=units["misc"][outs] & _PREEMPTED != 0,
        )
        return rows, int(units["type"][reports + 1].sum())
