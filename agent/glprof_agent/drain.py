"""One round of reading all the probes, for the recording and the experiment if there are any, and for watchers."""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from itertools import pairwise

from glprof_agent import layout, records
from glprof_agent.clock import Clock
from glprof_agent.experiments.run import Experiment, Twin
from glprof_agent.gaps import Gaps, Stretch
from glprof_agent.memory import SharedMemory
from glprof_agent.notebook import Notebook
from glprof_agent.pictures import Pixels
from glprof_agent.source import Source, Sources
from glprof_agent.stacks import SlowCall
from glprof_agent.take import Take
from glprof_agent.timer_check import TimerCheck
from glprof_protocol import notes, packing
from glprof_protocol.errors import DamagedData
from glprof_protocol.notes import AnyNote
from glprof_protocol.tables import FrameFlag, Gap, Lost, Rows

# Packing costs much the same for few calls as for many, and the program may need that core.
_PACK_EVERY_NS = 250_000_000
_PASSED_ON = (
    notes.Process
    | notes.Thread
    | notes.Context
    | notes.Surface
    | notes.Caveat
    | notes.Zone
    | notes.Timer
    | notes.Program
    | notes.Label
)
_DAMAGED = "The program wrote over the memory that it shares with glprof, so an unknown part of its data is missing."
_TURNED_AWAY = (
    f"Some processes were not recorded: more than {layout.MAX_PROCESSES} used GL at once, or their probe comes from "
    "another version of glprof."
)


@dataclass
class Round:
    notes: list[AnyNote] = field(default_factory=list)
    frames: dict[int, Rows] = field(default_factory=dict)  # By process, in monotonic time.


class Drain:
    def __init__(self, memory: SharedMemory, clock: Clock) -> None:
        self.sources = Sources(memory)
        self.notebook = Notebook()
        self.timer_check = TimerCheck()
        self.drew_frames = False
        self.is_behind = False  # Some ring is filling up.
        self._pack_by_ns = 0
        self._memory, self._clock = memory, clock
        self._gaps: dict[int, Gaps] = defaultdict(Gaps)
        self._looks_ns = deque([clock.now_ns()], maxlen=3)
        self._round = Round()
        self.choose_flushing("auto")

    def choose_flushing(self, mode: str) -> None:
        self.timer_check.mode = mode
        self._memory.arena.gpu_flush = self.timer_check.flushes

    def run(
        self,
        take: Take | None,
        experiment: Experiment | None,
        *,
        is_last: bool = False,
        agent_was_stopped: bool = False,
    ) -> Round:
        """With `is_last`, it leaves nothing of `take` behind."""
        self.sources.check()
        sources = list(self.sources)
        for source in sources:
            for ring in source.rings.values():
                ring.look(at_once=is_last or source.has_ended)
        frame_records = {source: source.read_frames() for source in sources}
        self._watch_time(sources, agent_was_stopped)
        if take:
            take.follow(sources, self._gaps)
        for source in sources:
            self._add_frames(source, frame_records[source], take, experiment)
        self.is_behind = any(ring.is_filling for source in sources for ring in source.rings.values())
        may_wait = take and not (experiment or is_last or self.is_behind) and self._looks_ns[-1] < self._pack_by_ns
        if not may_wait:
            self._pack_by_ns = self._looks_ns[-1] + _PACK_EVERY_NS
        for source in sources:
            self._read_notes(source, take, experiment, is_last or source.has_ended)
            if not may_wait or source.has_ended:
                self._read_rings(source, take, experiment, is_last or source.has_ended)
        if self._memory.arena.processes_turned_away:
            self._add_note(notes.Caveat(text=_TURNED_AWAY))
        for timer in self.timer_check.poll():
            self._add_note(timer)
        self.choose_flushing(self.timer_check.mode)
        for source in self.sources.release_ended():
            self.notebook.forget(source.number)
            self.timer_check.forget(source.number)
            self._gaps.pop(source.number, None)
        done, self._round = self._round, Round()
        return done

    def close(self) -> None:
        self.timer_check.close()
        for source in self.sources:
            source.close()

    def _add_note(self, note: AnyNote) -> None:
        if fresh := self.notebook.add(note):
            self._round.notes.append(fresh)

    def _watch_time(self, sources: list[Source], agent_was_stopped: bool) -> None:
        jump = self._clock.update()
        self._memory.arena.heartbeat = self._clock.ticks()
        self._looks_ns.append(self._clock.now_ns())
        for source in sources:
            gaps = self._gaps[source.number]
            if jump:
                gaps.add(Stretch(*jump))
            elif agent_was_stopped:
                # Word of a stop in the midst of a round comes with the next.
                gaps.suspect(Stretch(*max(pairwise(self._looks_ns), key=lambda ends: ends[1] - ends[0]), Gap.STOPPED))
            gaps.observe(self._looks_ns[-1], is_stopped=source.is_stopped())

    def _add_frames(
        self, source: Source, frame_records: Rows, take: Take | None, experiment: Experiment | None
    ) -> None:
        if not len(frame_records):
            return
        self.drew_frames = True
        self._round.frames[source.number] = frames = records.frame_rows(frame_records, self._clock)
        gaps = self._gaps[source.number]
        gaps.confirm(frames)
        if (in_gap := gaps.touch(frames["start_ns"], frames["duration_ns"])) is not None:
            frames["flags"][in_gap] |= FrameFlag.GAP
        if experiment:
            experiment.add_frames(source, frames, frame_records["flags"])
        track = take.tracks.get(source.number) if take else None
        if take and track and (limit_ns := track.add_frames(frames)) is not None:
            take.cut(limit_ns)

    def _read_notes(self, source: Source, take: Take | None, experiment: Experiment | None, is_last: bool) -> None:
        lost = source.read_losses()
        track = take.tracks.get(source.number) if take else None
        for packed in source.read_notes():
            try:
                note: AnyNote | SlowCall | Pixels | Twin = packing.unpack(
                    packed, _PASSED_ON | SlowCall | Pixels | Twin, process=source.number
                )
            except DamagedData:
                lost[Lost.NOTES] += 1
                continue
            match note:
                case SlowCall() if take and track:
                    take.extras.add_slow_call(note, track, lost)
                case Pixels() if take and track:
                    take.extras.add_pixels(note, track)
                case Twin() if experiment:
                    experiment.add_twin(note)
                case SlowCall() | Pixels() | Twin():
                    pass
                case notes.Timer():
                    self._add_note(self.timer_check.see_timer(note))
                case _:
                    if isinstance(note, notes.Context):
                        self.timer_check.see_context(note)
                    self._add_note(note)
        if source.was_damaged:
            self._add_note(notes.Caveat(process=source.number, text=_DAMAGED))
        if take and track:
            take.extras.add_switches(track, lost)
            track.add_lost(lost, is_last=is_last)

    def _read_rings(self, source: Source, take: Take | None, experiment: Experiment | None, is_last: bool) -> None:
        track = take.tracks.get(source.number) if take else None
        for ring in source.rings.values():
            for marks in ring.marks.read(ring.mark_head):
                if track:
                    track.add_marks(marks)
                if experiment:
                    experiment.add_marks(source, marks)
            if not track:
                ring.calls.skip(ring.call_head)
        if take and track:
            track.pack(is_last=is_last)
            if is_last:
                take.end_track(source.number)
        else:
            self._gaps[source.number].take_fresh()
