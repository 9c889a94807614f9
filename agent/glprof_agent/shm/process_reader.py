"""One profiled process, as the agent reads it: its rings, its notes and whether it still runs."""

import os
import select
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from glprof_agent.shm import decode, layout, library
from glprof_agent.shm.shared_memory import QueueReader, SharedMemory
from glprof_protocol import tables
from glprof_protocol.constants import Lost
from glprof_protocol.tables import Rows

_NOTE_LENGTH_BYTES = 4
_FILLING_SHARE = 1 / 32


class Ring:
    def __init__(self, memory: SharedMemory, slot: int) -> None:
        self.shared = shared = memory.map(layout.Ring, layout.ring_offset(slot))
        self.calls = QueueReader(shared.call_queue, shared.calls, decode.CALL)
        self.events = QueueReader(shared.event_queue, shared.events, decode.EVENT)
        self.frames = QueueReader(shared.frame_queue, shared.frames, decode.FRAME)
        self.scope = (0, 0, 0)  # Thread, context and zone of the next call.
        # Calls and events are read one round late: by then, every frame that ended before them has been seen.
        self.call_head = self.event_head = 0
        self._next_heads = (0, 0)

    def look(self, *, at_once: bool) -> None:
        heads = self.calls.head(), self.events.head()
        self.call_head, self.event_head = heads if at_once else self._next_heads
        self._next_heads = heads

    @property
    def is_filling(self) -> bool:
        """So much is unread that the reading should not wait."""
        call_head, event_head = self._next_heads
        return (
            self.calls.share_unread(call_head) > _FILLING_SHARE or self.events.share_unread(event_head) > _FILLING_SHARE
        )

    def open_events(self) -> Rows:
        """The events that the thread has not closed."""
        counts = list(self.shared.open_event_counts)[1:]
        library.fence()
        slots = np.frombuffer(self.shared.open_events, decode.EVENT)
        parts = [
            slots[kind.first_open_slot :][: min(count, kind.open_slots)]
            for kind, count in zip(library.description().events, counts, strict=False)
        ]
        return tables.concatenate(parts, decode.EVENT)


class ProcessReader:
    def __init__(self, memory: SharedMemory, slot: int, number: int) -> None:
        self.number = number
        self.pid = int(memory.arena.process_pids[slot])
        self.shared = memory.map(layout.Process, layout.process_offset(slot))
        self.rings: dict[int, Ring] = {}
        self.has_ended = False
        self.slot = slot
        self._memory = memory
        self._notes = QueueReader(self.shared.note_queue, self.shared.notes, np.dtype(np.uint8))
        self._lost = np.zeros(len(Lost), np.int64)
        self._files: list[int] = []
        try:
            self._files.append(os.pidfd_open(self.pid))
            self._files.append(os.open(f"/proc/{self.pid}/stat", os.O_RDONLY))
        except (OSError, OverflowError):
            self.has_ended = True

    def check(self) -> None:
        """Notices the process's end, and its new threads."""
        if not self.has_ended:
            exits = select.poll()
            exits.register(self._files[0])
            self.has_ended = bool(exits.poll(0))
        owners = np.frombuffer(self._memory.arena.ring_owners, np.uint32)
        for slot in np.flatnonzero(owners == self.slot + 1).tolist():
            if slot not in self.rings:
                self.rings[slot] = Ring(self._memory, slot)

    def is_stopped(self, *, is_traced: bool) -> bool:
        with suppress(OSError):
            return not self.has_ended and os.pread(self._files[1], 64, 0).rpartition(b") ")[2][:1] in (
                b"T",
                b"T" if is_traced else b"t",
            )
        return False

    @property
    def was_damaged(self) -> bool:
        queues = [queue for ring in self.rings.values() for queue in (ring.calls, ring.events, ring.frames)]
        return any(queue.was_damaged for queue in (self._notes, *queues))

    def window_ticks(self, epoch: int) -> tuple[int | None, int | None]:
        """When the process began and ended the recording of that epoch, as far as it has."""
        has_begun, has_ended = self.shared.began_epoch == epoch, self.shared.ended_epoch == epoch
        library.fence()
        return self.shared.began % 2**62 if has_begun else None, self.shared.ended % 2**62 if has_ended else None

    def read_notes(self) -> Iterator[bytes]:
        data = b"".join(piece.tobytes() for piece in self._notes.read(self._notes.head(), layout.NOTE_BYTES))
        at = 0
        while at < len(data):
            length = int.from_bytes(data[at : at + _NOTE_LENGTH_BYTES])
            at += _NOTE_LENGTH_BYTES + length
            if not length or at > len(data):
                self._notes.was_damaged = True
                return
            yield data[at - length : at]

    def read_frames(self) -> Rows:
        pieces = [piece.copy() for ring in self.rings.values() for piece in ring.frames.read(ring.frames.head())]
        frames = tables.concatenate(pieces, decode.FRAME)
        return frames.take(np.argsort(frames["end"], kind="stable")) if len(self.rings) > 1 else frames

    def read_losses(self) -> Rows:
        """What the probe has dropped since the last call, indexed by Lost."""
        counters = [self.shared.lost, *(ring.shared.lost for ring in self.rings.values())]
        before, self._lost = self._lost, np.sum([np.frombuffer(lost, np.int64) for lost in counters], axis=0)
        return np.asarray((self._lost - before).clip(0, 2**40))

    def close(self) -> None:
        for file in self._files:
            os.close(file)

    def release(self) -> None:
        """Frees the slots of a process that has ended."""
        self.close()
        for slot in self.rings:
            self._memory.wipe(layout.Ring, layout.ring_offset(slot))
            self._memory.arena.ring_owners[slot] = 0
        self._memory.wipe(layout.Process, layout.process_offset(self.slot))
        self._memory.arena.process_pids[self.slot] = 0


class ProcessReaders:
    """The processes that have joined and are not yet released."""

    def __init__(self, memory: SharedMemory) -> None:
        self.joined_count = 0
        self.are_traced = False  # By the agent itself, whose brief stops are no gaps.
        self._memory = memory
        self._by_slot: dict[int, ProcessReader] = {}

    def __iter__(self) -> Iterator[ProcessReader]:
        return iter(self._by_slot.values())

    def check(self) -> None:
        for slot in np.flatnonzero(np.frombuffer(self._memory.arena.process_pids, np.uint32)).tolist():
            if slot not in self._by_slot:
                self.joined_count += 1
                process = ProcessReader(self._memory, slot, self.joined_count)
                # The same pid has joined again, so it has run exec. Unless both came since the last look: slots are
                # reused, and which is the older cannot be told.
                for other in self:
                    other.has_ended |= other.pid == process.pid and bool(other.rings)
                self._by_slot[slot] = process
        for process in self:
            process.check()

    def release_ended(self) -> list[ProcessReader]:
        ended = [self._by_slot.pop(slot) for slot, process in list(self._by_slot.items()) if process.has_ended]
        for process in ended:
            process.release()
        return ended
