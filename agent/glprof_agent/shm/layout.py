"""The memory that probe and agent share. The probe's build turns the numbers, enums and structures here into C.

It is one anonymous file that the agent owns: an arena, then MAX_PROCESSES processes, then MAX_RINGS rings. Each field
has one writer. A queue is an array and two counters that only grow: the probe fills a slot and then raises `head`; the
agent reads up to `head` and then raises `tail`. A full queue drops and counts. Times are in ticks.

No field has the size of a pointer. A structure's `atomic` names the fields that C treats so.
"""

import hashlib
from ctypes import Structure, c_char, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, sizeof
from enum import IntFlag

from glprof_protocol.constants import MAX_FUNCTIONS, MAX_ZONE_DEPTH, NOT_MEASURED, FrameFlag, Lost

__all__ = ["NOT_MEASURED", "FrameFlag"]  # Only for C.

MAX_PROCESSES = 128
MAX_RINGS = 512
CALL_SLOTS = 1 << 22
EVENT_SLOTS = 1 << 18
FRAME_SLOTS = 1 << 16
NOTE_BYTES = 1 << 23
MAX_EVENT_KINDS = 32
MAX_EVENT_VALUES = 9
OPEN_EVENT_SLOTS = MAX_FUNCTIONS + MAX_ZONE_DEPTH + 16
SCOPE_RECORD = 0xFFFF
SCHEDULE_BLOCKS = 4096
MAX_CLONES = 4
MAX_SOURCE_BYTES = 1 << 20
FRAME_WARM_UP = 4


class Override(IntFlag):
    NONE = 0
    SKIP = 1
    DISCARD = 2
    SCISSOR = 4
    SHADER = 8


class Queue(Structure):
    """Each counter has a cache line of its own."""

    _fields_ = (("head", c_uint64), ("head_line", c_uint64 * 7), ("tail", c_uint64), ("tail_line", c_uint64 * 7))
    atomic = ("head", "tail")


class CallRecord(Structure):
    """A function of SCOPE_RECORD is no call. It says whose the following calls are: `start` is then
    thread | zone << 32, and the duration is the context."""

    _fields_ = (("start", c_uint64), ("duration_and_function", c_uint64))  # duration << 16 | function


class FrameRecord(Structure):
    _fields_ = (
        *((name, c_uint64) for name in ("start", "end", "swap_ticks", "own_ticks")),
        # These are as in the frames table, and NOT_MEASURED where the frame began on another thread.
        *((name, c_int64) for name in ("cpu_ns", "queued_ns", "calls", "gl_ns", "gl_wait_ns", "present_ns")),
        *((name, c_int64) for name in ("sleep_ns", "preempted_ns", "probe_ns", "unknown_ns")),
        *((name, c_int32) for name in ("voluntary_switches", "involuntary_switches")),
        *((name, c_uint32) for name in ("surface", "thread")),
        # Under an experiment: its block << 16 | its serial's low byte << 8 | FRAME_WARM_UP | FrameFlag.EXPERIMENT.
        ("flags", c_uint64),
    )


class Event(Structure):
    """Any record of a fixed size that is rarer than a call. The probe's .toml files name the kinds and their values."""

    _fields_ = (
        *((name, c_uint16) for name in ("kind", "function")),
        *((name, c_uint32) for name in ("thread", "context", "zone")),
        ("start", c_uint64),
        ("values", c_int64 * MAX_EVENT_VALUES),
    )


class Ring(Structure):
    """Written by one thread at a time. A thread that ends leaves it to the next."""

    _fields_ = (
        *((name, Queue) for name in ("call_queue", "event_queue", "frame_queue")),
        ("lost", c_uint64 * len(Lost)),
        # Sums still being added to, and zones still open. They are here so that the agent has them after a crash.
        ("open_event_counts", c_uint32 * MAX_EVENT_KINDS),
        ("open_events", Event * OPEN_EVENT_SLOTS),
        ("frames", FrameRecord * FRAME_SLOTS),
        ("events", Event * EVENT_SLOTS),
        ("calls", CallRecord * CALL_SLOTS),
    )
    atomic = ("lost", "open_event_counts")


class Process(Structure):
    _fields_ = (
        ("note_queue", Queue),
        ("lost", c_uint64 * len(Lost)),
        # When the process began and ended the recording of that epoch. Each time is written before its epoch.
        *((name, c_uint64) for name in ("began", "ended")),
        *((name, c_uint32) for name in ("began_epoch", "ended_epoch", "began_paused")),
        ("awaited", c_uint32),  # Results asked of the GPU and not yet read.
        ("notes", c_uint8 * NOTE_BYTES),  # Each is a 32-bit length and a msgpack map.
    )
    atomic = ("lost", "began_epoch", "ended_epoch", "began_paused", "awaited")


class Settings(Structure):
    """Written by the agent before it raises `epoch`."""

    _fields_ = (
        *((name, c_uint32) for name in ("recording", "gather", "paused")),
        ("frame_end_function", c_int32),  # -1: the swap functions.
    )


class Variant(Structure):
    """What is done to the draws of one shader program, or with an id of 0 to all, for a block of frames."""

    _fields_ = (("program_id", c_uint32), ("overrides", c_uint16), ("clone", c_uint16))


class CloneOrder(Structure):
    _fields_ = (("outputs", c_char * 4096), ("source", c_char * MAX_SOURCE_BYTES))


class Experiment(Structure):
    """Written by the agent while `serial` is 0, except the last two."""

    _fields_ = (
        *((name, c_uint32) for name in ("serial", "process_slot", "gather", "block_frames")),
        ("schedule", Variant * SCHEDULE_BLOCKS),
        ("clones", CloneOrder * MAX_CLONES),
        *((name, c_uint32) for name in ("spared_draws", "cannot_discard")),
    )
    atomic = ("serial", "spared_draws", "cannot_discard")


class Preamble(Structure):
    """Never changes. Every released probe compares the first field, and counts itself in the last if it differs."""

    _fields_ = (("layout_id", c_uint64), ("reserved", c_uint8 * 2620), ("refused_probes", c_uint32))
    atomic = ("refused_probes",)


class Arena(Structure):
    _fields_ = (
        ("preamble", Preamble),
        *((name, c_uint64) for name in ("ticks_per_second", "heartbeat")),
        *((name, c_uint32) for name in ("use_counter", "gpu_flush", "epoch")),
        ("settings", Settings * 2),  # That of an epoch is at epoch % 2.
        # A probe claims a slot by changing its zero; the agent frees it once the process has ended.
        ("process_pids", c_uint32 * MAX_PROCESSES),
        ("ring_owners", c_uint32 * MAX_RINGS),  # The process's slot + 1.
        ("processes_turned_away", c_uint32),
        ("experiment", Experiment),
    )
    atomic = ("heartbeat", "gpu_flush", "epoch", "process_pids", "ring_owners", "processes_turned_away")


def size_bytes(part: type[Structure]) -> int:
    """In whole pages of the largest size that aarch64 uses."""
    return -(-sizeof(part) // (1 << 16)) << 16


ARENA_BYTES, PROCESS_BYTES, RING_BYTES = map(size_bytes, (Arena, Process, Ring))
RINGS_OFFSET = ARENA_BYTES + MAX_PROCESSES * PROCESS_BYTES
FILE_BYTES = RINGS_OFFSET + MAX_RINGS * RING_BYTES


def process_offset(slot: int) -> int:
    return ARENA_BYTES + slot * PROCESS_BYTES


def ring_offset(slot: int) -> int:
    return RINGS_OFFSET + slot * RING_BYTES


def structures() -> list[type[Structure]]:
    return [part for part in Structure.__subclasses__() if part.__module__ == __name__]


def fingerprint() -> str:
    """Changes with any number, and with any field's name, place or size."""
    numbers = [(name, value) for name, value in globals().items() if name.isupper() and isinstance(value, int)]
    fields = [
        (name, getattr(part, name).offset, sizeof(kind)) for part in structures() for name, kind, *_ in part._fields_
    ]
    return hashlib.sha256(repr([numbers, fields]).encode()).hexdigest()
