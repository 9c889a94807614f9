"""The shared memory, as agent/probe/src/shared.h lays it out and explains it."""

from ctypes import Structure, c_char, c_int32, c_uint8, c_uint16, c_uint32, c_uint64, sizeof
from enum import IntEnum, IntFlag

import numpy as np

from glprof_protocol.tables import MAX_FUNCTIONS, MAX_ZONE_DEPTH, Lost

MAX_PROCESSES = 128
MAX_RINGS = 512
CALL_SLOTS = 1 << 22
MARK_SLOTS = 1 << 18
FRAME_SLOTS = 1 << 16
NOTE_BYTES = 1 << 23
SCOPE_RECORD = 0xFFFF
SCHEDULE_BLOCKS = 4096
MAX_TWINS = 4
MAX_SOURCE_BYTES = 1 << 20
FRAME_WARM_UP = 4

CALL = np.dtype([("start", "i8"), ("duration_and_function", "u8")])
FRAME = np.dtype(
    [
        *((name, "i8") for name in ("start", "end", "swap_ticks", "injected_ticks", "cpu_ns", "queued_ns")),
        *((name, "i4") for name in ("voluntary_switches", "involuntary_switches")),
        ("surface", "u4"),
        ("thread", "u4"),
        ("flags", "i8"),
    ]
)
MARK = np.dtype(
    [
        ("kind", "u2"),
        ("function", "u2"),
        *((name, "u4") for name in ("thread", "context", "zone")),
        ("start", "i8"),
        ("values", "i8", 9),
    ]
)


class MarkKind(IntEnum):
    TOTAL = 1
    OVERFLOW = 2
    DETAIL = 3
    COUNTERS = 4
    TEXTURE = 5
    ZONE = 6
    PASS = 7
    DRAW = 8
    PAUSE = 9


class Override(IntFlag):
    NONE = 0
    SKIP = 1
    DISCARD = 2
    SCISSOR = 4
    SHADER = 8


class Queue(Structure):
    _fields_ = (("head", c_uint64), ("", c_uint64 * 7), ("tail", c_uint64), ("", c_uint64 * 7))


class Ring(Structure):
    _fields_ = (
        ("call_queue", Queue),
        ("mark_queue", Queue),
        ("frame_queue", Queue),
        ("lost", c_uint64 * len(Lost)),
        ("open_total_count", c_uint32),
        ("open_zone_count", c_uint32),
        ("", c_uint64),
        ("open_totals", c_uint8 * (MARK.itemsize * MAX_FUNCTIONS)),
        ("open_zones", c_uint8 * (MARK.itemsize * MAX_ZONE_DEPTH)),
        ("open_counters", c_uint8 * MARK.itemsize),
        ("frames", c_uint8 * (FRAME.itemsize * FRAME_SLOTS)),
        ("marks", c_uint8 * (MARK.itemsize * MARK_SLOTS)),
        ("calls", c_uint8 * (CALL.itemsize * CALL_SLOTS)),
    )


class Process(Structure):
    _fields_ = (
        ("note_queue", Queue),
        ("lost", c_uint64 * len(Lost)),
        ("began", c_uint64),
        ("ended", c_uint64),
        ("began_epoch", c_uint32),
        ("ended_epoch", c_uint32),
        ("began_paused", c_uint32),
        ("awaited", c_uint32),
        ("", c_uint64 * 6),
        ("notes", c_uint8 * NOTE_BYTES),
    )


class Settings(Structure):
    _fields_ = (("recording", c_uint32), ("gather", c_uint32), ("frame_end_function", c_int32), ("paused", c_uint32))


class Trial(Structure):
    _fields_ = (("program_id", c_uint32), ("overrides", c_uint16), ("twin", c_uint16))


class TwinOrder(Structure):
    _fields_ = (("outputs", c_char * 4096), ("source", c_char * MAX_SOURCE_BYTES))


class Experiment(Structure):
    _fields_ = (
        *((name, c_uint32) for name in ("serial", "process_slot", "gather", "block_frames")),
        ("schedule", Trial * SCHEDULE_BLOCKS),
        ("twins", TwinOrder * MAX_TWINS),
        ("spared_draws", c_uint32),
        ("cannot_discard", c_uint32),
    )


class Arena(Structure):
    _fields_ = (
        ("layout_bytes", c_uint64),
        ("ticks_per_second", c_uint64),
        ("heartbeat", c_uint64),
        ("use_counter", c_uint32),
        ("gpu_flush", c_uint32),
        ("epoch", c_uint32),
        ("settings", Settings * 2),
        ("process_pids", c_uint32 * MAX_PROCESSES),
        ("ring_owners", c_uint32 * MAX_RINGS),
        ("processes_turned_away", c_uint32),
        ("experiment", Experiment),
    )


def size_bytes(part: type[Structure]) -> int:
    return -(-sizeof(part) // (1 << 16)) << 16


def process_offset(slot: int) -> int:
    return size_bytes(Arena) + slot * size_bytes(Process)


def ring_offset(slot: int) -> int:
    return process_offset(MAX_PROCESSES) + slot * size_bytes(Ring)


LAYOUT_BYTES = ring_offset(MAX_RINGS)
