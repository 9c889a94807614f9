"""The frame that each process has begun and not ended, and the GL call that it is in."""

from collections.abc import Mapping

from glprof_agent.shm import library
from glprof_agent.shm.clock import Clock
from glprof_agent.shm.process_reader import ProcessReader, ProcessReaders
from glprof_protocol.notes import OpenFrame
from glprof_protocol.tables import Rows

# A frame that is open for less is not worth showing before it ends.
_LONG_NS = 500_000_000


class OpenFrames:
    """For those who watch."""

    def __init__(self, readers: ProcessReaders, clock: Clock) -> None:
        self.long: tuple[OpenFrame, ...] = ()
        self._readers, self._clock = readers, clock
        self._began_ns: dict[int, int] = {}

    def update(self, new_frames: Mapping[int, Rows]) -> None:
        """Once a round, with its frames by process, in monotonic time."""
        for number, frames in new_frames.items():
            self._began_ns[number] = int(frames["start_ns"][-1] + frames["duration_ns"][-1])
        alive = {reader.number: reader for reader in self._readers}
        self._began_ns = {number: time_ns for number, time_ns in self._began_ns.items() if number in alive}
        ages_ns = {number: self._clock.now_ns() - time_ns for number, time_ns in self._began_ns.items()}
        self.long = tuple(
            open_frame(alive[number], age_ns, self._clock) for number, age_ns in ages_ns.items() if age_ns >= _LONG_NS
        )


def open_frame(reader: ProcessReader, duration_ns: int, clock: Clock) -> OpenFrame:
    """Of several calls, the oldest is what a living process waits for, and the newest is what a dead one died of."""
    names, duration_ns = library.function_names(), max(duration_ns, 0)
    calls = reader.calls_under_way()
    if not calls:
        return OpenFrame(process=reader.number, duration_ns=duration_ns)
    thread, function, start_ticks, _ = calls[-1 if reader.has_ended else 0]
    return OpenFrame(
        process=reader.number,
        duration_ns=duration_ns,
        thread=thread,
        in_call=names[function],
        in_call_ns=max(clock.now_ns() - clock.one_ns(min(start_ticks, clock.ticks())), 0),
    )
