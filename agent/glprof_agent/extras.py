"""What the agent itself gathers, or finishes, for a recording: context switches, stacks and thumbnails."""

from pathlib import Path

from glprof_agent.clock import Clock
from glprof_agent.pictures import Pixels, to_png
from glprof_agent.stacks import SlowCall, Stacks
from glprof_agent.switches import Switches
from glprof_agent.track import Track
from glprof_protocol import notes, tables
from glprof_protocol.tables import Lost, Rows


class Extras:
    def __init__(self, request: notes.Request, clock: Clock) -> None:
        self.stacks = Stacks()
        self.caveats: list[str] = []
        self._follows_switches = "sched" in request.gather
        self._clock = clock
        self._switches: dict[tuple[int, int], Switches] = {}
        self._picture_count = 0

    def see_thread(self, thread: notes.Thread) -> None:
        if not self._follows_switches:
            return
        try:
            self._switches[thread.process, thread.id] = Switches(thread.id)
        except ProcessLookupError:
            pass
        except OSError as error:
            caveat = (
                f"The kernel would not say when a thread was off the CPU ({error.strerror}), so only each frame's CPU "
                "time and switch counts are known. That takes kernel.perf_event_paranoid at 2 or below, and in a "
                "container leave to call perf_event_open."
            )
            self.caveats += [] if caveat in self.caveats else [caveat]

    def add_slow_call(self, call: SlowCall, track: Track, lost: Rows) -> None:
        if (stack := self.stacks.identify(call)) is None:
            lost[Lost.MARKS] += 1
            return
        start_ns, end_ns = self._past_ns(call.start), self._past_ns(call.end)
        interval = {"start_ns": start_ns, "duration_ns": max(end_ns - start_ns, 0)}
        row = tables.make(tables.STACKS, 1, function=call.function, thread=call.thread, stack=stack, **interval)
        track.add_monotonic("stacks", row)

    def add_pixels(self, pixels: Pixels, track: Track) -> None:
        self._picture_count += 1
        start_ns, number = self._past_ns(pixels.start), self._picture_count
        track.add_picture(notes.Picture(process=pixels.process, id=number, png=to_png(pixels)))
        track.add_monotonic(
            "thumbnails", tables.make(tables.THUMBNAILS, 1, start_ns=start_ns, surface=pixels.surface, picture=number)
        )

    def add_switches(self, track: Track, lost: Rows) -> None:
        for (process, thread), switches in list(self._switches.items()):
            if process == track.source.number:
                if not Path(f"/proc/{track.source.pid}/task/{thread}").exists():
                    del self._switches[process, thread]
                rows, lost_count = switches.read()
                track.add_monotonic("off_cpu", rows)
                lost[Lost.MARKS] += lost_count

    def close(self) -> None:
        self.stacks.close()
        self._switches.clear()

    def _past_ns(self, ticks: int) -> int:
        return self._clock.one_ns(min(ticks, self._clock.ticks()))
