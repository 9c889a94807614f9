"""The memory shared with the probes. It has no name in any folder, so it goes when its last user does."""

import fcntl
import mmap
import os
import secrets
from collections.abc import Iterator
from ctypes import Structure
from typing import Any, TypeVar

import numpy as np

from glprof_agent.shm import layout, library
from glprof_agent.shm.clock import Clock
from glprof_protocol import gather, notes
from glprof_protocol.errors import GlprofError
from glprof_protocol.functions import find_function
from glprof_protocol.tables import Rows

S = TypeVar("S", bound=Structure)


class SharedMemory:
    def __init__(self, clock: Clock) -> None:
        layout_id = library.description().layout_id
        name = f"glprof-{secrets.token_hex(8)}"
        self._file = os.memfd_create(name, os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
        os.fchmod(self._file, 0o600)
        try:
            os.ftruncate(self._file, layout.FILE_BYTES)  # Sparse: only the pages in use take memory.
        except OSError as error:
            raise GlprofError(f"Cannot make shared memory: {error.strerror}. Lift the limit of `ulimit -f`.") from None
        fcntl.fcntl(self._file, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
        self.address = f"/proc/{os.getpid()}/fd/{self._file} {name}"  # How a probe finds it.
        self.arena = self.map(layout.Arena, 0)
        self.arena.preamble.layout_id = layout_id
        self.arena.ticks_per_second = round(1e9 / clock.ns_per_tick)
        self.arena.use_counter = clock.uses_counter
        self.arena.heartbeat = clock.ticks()
        self.epoch = 0
        self.ask_for(None)

    def map(self, part: type[S], offset: int) -> S:
        return part.from_buffer(mmap.mmap(self._file, layout.size_bytes(part), offset=offset))

    def wipe(self, part: type[Structure], offset: int) -> None:
        """Zeroes a slot, and gives its pages back."""
        with mmap.mmap(self._file, layout.size_bytes(part), offset=offset) as mapping:
            mapping.madvise(mmap.MADV_REMOVE)
        library.fence()

    def ask_for(self, request: notes.Request | None) -> None:
        """Starts a recording, or with None ends it. Each probe follows at its next frame boundary."""
        settings = layout.Settings(frame_end_function=-1)
        if request:
            settings.recording, settings.paused = True, request.paused
            settings.gather = library.gather_bits(gather.check(request.gather))
            if request.frame_end is not None:
                settings.frame_end_function = find_function(library.function_names(), request.frame_end)
        self.epoch += 1
        self.arena.settings[self.epoch % 2] = settings
        library.fence()
        self.arena.epoch = self.epoch

    def close(self) -> None:
        os.close(self._file)


class QueueReader:
    """The agent's end of a queue. It trusts nothing that the probe's side holds."""

    def __init__(self, queue: layout.Queue, slots: Any, dtype: np.dtype[Any]) -> None:
        self._queue = queue
        self._slots = np.frombuffer(slots, dtype)
        self._tail = 0
        self.was_damaged = False

    def head(self) -> int:
        head = int(self._queue.head)
        library.fence()
        if 0 <= head - self._tail <= len(self._slots):
            return head
        self.was_damaged = True
        return self._tail

    def share_unread(self, head: int) -> float:
        return (head - self._tail) / len(self._slots)

    def read(self, head: int, most: int = 1 << 16) -> Iterator[Rows]:
        """The records up to `head`, in place. Each piece goes back to the probe when the next is asked for."""
        while self._tail < head:
            first = self._tail % len(self._slots)
            piece = self._slots[first : first + min(head - self._tail, most)]
            yield piece
            self.skip(self._tail + len(piece))

    def skip(self, head: int) -> None:
        library.fence()
        self._queue.tail = self._tail = max(head, self._tail)
