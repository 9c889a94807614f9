"""What a Python program can tell the probe, and ask it. Without the probe, each of these does nothing."""

import ctypes
import os
from collections.abc import Callable
from contextlib import ContextDecorator
from typing import NamedTuple


class Stats(NamedTuple):
    """The latest frame. A figure that was not measured is None."""

    frames: int  # How many have ended.
    frame_ns: int
    cpu_ns: int | None
    swap_ns: int
    gpu_ns: int | None
    recording: bool


class _Api(ctypes.Structure):
    """As in glprof.h. These calls are too short to be worth giving up the interpreter's lock."""

    _fields_ = (
        ("zone_begin", ctypes.PYFUNCTYPE(None, ctypes.c_char_p)),
        *((name, ctypes.PYFUNCTYPE(None)) for name in ("zone_end", "pause", "resume", "frame")),
        ("stats", ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p)),
    )


_api: _Api | None = None
_add_to_track: Callable[[bytes, float], None] | None = None


def find_probe(library: ctypes.CDLL) -> None:
    global _api, _add_to_track
    if hasattr(library, "glprof_api_1"):
        _api = _Api.in_dll(library, "glprof_api_1")
    if hasattr(library, "glprof_counter_1"):
        _add_to_track = ctypes.PYFUNCTYPE(None, ctypes.c_char_p, ctypes.c_double)(("glprof_counter_1", library))


class _Zone(ContextDecorator):
    def __init__(self, name: str) -> None:
        self._name = name

    def __enter__(self) -> None:
        if _api:
            _api.zone_begin(str(self._name).encode(errors="replace"))

    def __exit__(self, *_: object) -> None:
        if _api:
            _api.zone_end()


def zone(name: str) -> _Zone:
    """Names a stretch of this thread's time: `with glprof.zone("physics"):`, or `@glprof.zone("physics")`."""
    if callable(name):
        raise TypeError('A zone needs a name, as in @glprof.zone("physics").')
    return _Zone(name)


def counter(name: str, value: float) -> None:
    """Adds a value to the track of that name: `glprof.counter("enemies", len(enemies))`."""
    number = float(value)
    if _add_to_track:
        _add_to_track(str(name).encode(errors="replace"), number)


def pause() -> None:
    """Until `resume`, a recording gets frame times and nothing else, from all threads."""
    if _api:
        _api.pause()


def resume() -> None:
    if _api:
        _api.resume()


def frame() -> None:
    """Ends a frame, for a program that never swaps."""
    if _api:
        _api.frame()


def stats() -> Stats | None:
    """For the program's own overlay. None without glprof, or before the first frame."""
    out = (ctypes.c_int64 * len(Stats._fields))()
    if not _api or not _api.stats(out):
        return None
    frames, frame_ns, cpu_ns, swap_ns, gpu_ns, recording = out
    return Stats(
        frames, frame_ns, None if cpu_ns < 0 else cpu_ns, swap_ns, None if gpu_ns < 0 else gpu_ns, bool(recording)
    )


if os.name == "posix":
    find_probe(ctypes.CDLL(None))
