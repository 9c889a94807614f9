"""The sampler's library, whose source is in agent/sampler/."""

import ctypes
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import numpy as np

from glprof_agent.shm import library
from glprof_protocol.tables import Rows

MAX_WATCHED_THREADS = 16
MAX_THREADS = 256

_SAMPLE = np.dtype(
    [("time_ns", "i8"), ("weight_ns", "i8"), *((name, "u4") for name in ("thread", "node", "state", "truncated"))]
)
_NODE = np.dtype([("parent", "u4"), ("location", "u4")])
_LOCATION = np.dtype([("module", "i8"), ("address", "i8")])


class Method(IntEnum):
    PERF_WITH_KERNEL = 0
    PERF = 1
    PTRACE = 2


class TextKind(IntEnum):
    MODULE = 0
    CODE = 1
    THREAD = 2


class Status(ctypes.Structure):
    _fields_ = (
        ("lost", ctypes.c_uint64),  # Since it was last asked.
        *((name, ctypes.c_uint32) for name in ("threads_left_out", "is_full", "is_unreadable", "is_untraceable")),
        ("unread_python_minor", ctypes.c_uint32),
    )


@dataclass(frozen=True)
class Found:
    """What is new. Each part names only what is in the parts after it, or came earlier."""

    samples: Rows
    nodes: Rows
    locations: Rows
    texts: list[tuple[TextKind, int, list[bytes]]]


@cache
def load() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(library.path().with_name("libglprof_sampler.so")))
    loaded.glprof_sampler_start.restype = loaded.glprof_sampler_take.restype = ctypes.c_void_p
    loaded.glprof_sampler_load_libdw.restype = ctypes.c_bool
    return loaded


class Sampler:
    def __init__(self, pid: int, method: Method, hz: int) -> None:
        self._handle = ctypes.c_void_p(load().glprof_sampler_start(pid, method, ctypes.c_int64(round(1e9 / hz))))
        if not self._handle:
            raise OSError("There is no memory or thread for it")

    def watch(self, threads: Sequence[int]) -> None:
        """These are sampled while they wait too."""
        load().glprof_sampler_watch(self._handle, (ctypes.c_uint32 * len(threads))(*threads), len(threads))

    def status(self) -> Status:
        load().glprof_sampler_status(self._handle, ctypes.byref(status := Status()))
        return status

    def take(self) -> Found:
        samples, nodes, locations, texts = map(self._take, range(4))
        rows = (
            np.frombuffer(data, kind) for data, kind in ((samples, _SAMPLE), (nodes, _NODE), (locations, _LOCATION))
        )
        return Found(next(rows), next(rows), next(rows), list(_texts(texts)))

    def stop(self) -> None:
        load().glprof_sampler_stop(self._handle)

    def close(self) -> None:
        load().glprof_sampler_free(self._handle)

    def _take(self, stream: int) -> bytes:
        size_bytes = ctypes.c_size_t()
        start = ctypes.c_void_p(load().glprof_sampler_take(self._handle, stream, ctypes.byref(size_bytes)))
        data = ctypes.string_at(start, size_bytes.value)
        load().free(start)
        return data


def _texts(data: bytes) -> Iterator[tuple[TextKind, int, list[bytes]]]:
    at = 0
    while at < len(data):
        kind, number, count = struct.unpack_from("3I", data, at)
        at, parts = at + 12, []
        for _ in range(count):
            at += 4 + (length := struct.unpack_from("I", data, at)[0])
            parts.append(data[at - length : at])
        yield TextKind(kind), number, parts
