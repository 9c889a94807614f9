"""One recording, from the client's Start until its last batch is acknowledged."""

import time
from collections.abc import Iterable

from msgspec.structs import replace

from glprof_agent.clock import Clock
from glprof_agent.extras import Extras
from glprof_agent.gaps import Gaps
from glprof_agent.memory import SharedMemory
from glprof_agent.source import Source
from glprof_agent.spool import Spool
from glprof_agent.track import NEVER_NS, Track
from glprof_protocol import gather, notes

# After a stop, how long a process gets to end its frame and hand in its last GPU timings.
_STOP_PATIENCE_S = 1.0
_HELPER_PATIENCE_S = 15.0


class Take:
    def __init__(self, name: str, client: bytes, request: notes.Request, memory: SharedMemory, clock: Clock) -> None:
        self.name, self.client = name, client
        self.request = replace(request, gather=gather.check(request.gather))
        self.spool = Spool(name)
        self.extras = Extras(self.request, clock)
        self.tracks: dict[int, Track] = {}
        self.reason: str | None = None  # Why it is ending.
        self.is_read = False  # Nothing more of it will come from the probes.
        self.is_closed = False  # The spool has all of it.
        self._memory, self._clock = memory, clock
        memory.ask_for(self.request)
        self._epoch = memory.epoch
        self.asked_ns: int | None = None  # Once the program runs.
        self._origin_ns: int | None = None
        self._limit_ns = NEVER_NS
        self._last_end_ns = 0
        self._stopped_s = 0.0

    def stop(self, reason: str) -> None:
        if self.reason is None:
            self.reason, self._stopped_s = reason, time.monotonic()
            self._memory.ask_for(None)

    def follow(self, sources: list[Source], gaps: dict[int, Gaps]) -> None:
        """Notices which processes have begun and ended recording."""
        windows = {source: source.window_ticks(self._epoch) for source in sources}
        began_ns = {source: self._clock.one_ns(ticks[0]) for source, ticks in windows.items() if ticks[0] is not None}
        if self._origin_ns is None and began_ns:
            self._origin_ns = min(min(began_ns.values()), self._clock.now_ns())
        origin_ns = self._origin_ns or 0
        for source, start_ns in began_ns.items():
            if source.number not in self.tracks:
                self.tracks[source.number] = Track(
                    source,
                    gaps[source.number],
                    self.request,
                    self._clock,
                    self.spool,
                    max(start_ns, origin_ns),
                    origin_ns,
                )
            track, ended_ticks = self.tracks[source.number], windows[source][1]
            ended_ns = NEVER_NS if ended_ticks is None else self._clock.one_ns(ended_ticks) - origin_ns
            track.end_ns = min(ended_ns, self._limit_ns)
        since_ns = self._origin_ns or self.asked_ns
        if self.request.seconds and since_ns and self._clock.now_ns() - since_ns >= self.request.seconds * 1e9:
            self.stop("limit")

    def cut(self, limit_ns: int) -> None:
        self._limit_ns = min(limit_ns, self._limit_ns)
        for track in self.tracks.values():
            track.end_ns = min(track.end_ns, limit_ns)
        self.stop("limit")
        if self.reason == "program-ended":
            self.reason = "limit"

    def is_due(self) -> bool:
        """Whether it has been stopped, and nothing more is to be expected."""
        if self.reason is None:
            return False
        return time.monotonic() - self._stopped_s > _STOP_PATIENCE_S or all(
            track.source.has_ended
            or (track.source.window_ticks(self._epoch)[1] is not None and not track.source.shared.awaited)
            for track in self.tracks.values()
        )

    def can_close(self, *, awaits_helper: bool) -> bool:
        is_busy = awaits_helper or self.extras.stacks.is_busy
        return self.is_read and (not is_busy or time.monotonic() - self._stopped_s > _HELPER_PATIENCE_S)

    def end_track(self, number: int) -> None:
        track = self.tracks.pop(number)
        self._last_end_ns = max(self._last_end_ns, min(track.end_ns, self._clock.now_ns() - (self._origin_ns or 0)))

    def add_notes(self, new_notes: Iterable[notes.AnyNote]) -> None:
        for note in (*new_notes, *self.extras.stacks.news()):
            self.spool.add_note(note)
            if isinstance(note, notes.Thread) and not self.is_read:
                self.extras.see_thread(note)

    def close(self, caveats: list[str]) -> None:
        caveats = caveats + self.extras.caveats
        if self._origin_ns is None and any(self._memory.arena.process_pids):
            caveats.append("The program ended no frame while this was recorded: it was idle, stopped or stuck.")
        if self.extras.stacks.is_busy:
            caveats.append("Debug information was too slow to read, so some stacks have only modules and offsets.")
        if self.spool.is_overfull:
            caveats.append("The recording was ended early, because the link could not keep up.")
        # Numbered apart from the caveats of the probe.
        self.add_notes(notes.Caveat(id=2**32 + number, text=text) for number, text in enumerate(caveats))
        self.add_notes([notes.End(reason=self.reason or "stopped", duration_ns=self._last_end_ns)])
        self.spool.seal()
        self.extras.close()
        self.is_closed = True
