"""One process's part of a recording: whatever its rings hold that falls between the start and the stop."""

from collections import Counter, defaultdict

import numpy as np

from glprof_agent import calls, layout, probe, records
from glprof_agent.clock import Clock
from glprof_agent.gaps import Gaps
from glprof_agent.source import Ring, Source
from glprof_agent.spool import Spool
from glprof_agent.trigger import Trigger
from glprof_protocol import codec, notes, tables
from glprof_protocol.tables import Gap, Lost, Rows

NEVER_NS = 2**62
_MAX_EDGES = 1 << 18
_MAX_PICTURES_HELD = 256
# The probe follows zones always, and times the GPU for experiments too.
_ONLY_WITH = {"zones": {"calls", "totals", "gpu", "draws"}, "passes": {"gpu", "draws"}, "draws": {"draws", "pixels"}}


class Track:
    """Its times count from `origin_ns`, the start of the recording."""

    def __init__(
        self,
        source: Source,
        gaps: Gaps,
        request: notes.Request,
        clock: Clock,
        spool: Spool,
        began_ns: int,
        origin_ns: int,
    ) -> None:
        self.source = source
        self.start_ns = began_ns - origin_ns
        self.end_ns = NEVER_NS
        self._gaps, self._request, self._clock, self._spool, self._origin_ns = gaps, request, clock, spool, origin_ns
        self._trigger = Trigger(source.number, request.trigger_ms * 1e6) if request.trigger_ms else None
        self._frame_counts: Counter[int] = Counter()
        self._frame_edges_ns = np.empty(0, np.int64)
        self._paused_ns = self.start_ns if source.shared.began_paused else None
        self._read_until_ns = self.start_ns
        self._pictures: dict[int, notes.Picture] = {}
        self._frames: list[Rows] = []
        self._pending: dict[str, list[Rows]] = defaultdict(list)

    def add_frames(self, frames: Rows) -> int | None:
        """Returns the end of the frame that reaches the limit on frames, if one of these does."""
        frames = frames.copy()
        frames["start_ns"] -= self._origin_ns
        ends_ns = frames["start_ns"] + frames["duration_ns"]
        self._frame_edges_ns = np.unique(np.r_[self._recent_edges_ns(), frames["start_ns"], ends_ns])
        frames = frames.compress((frames["start_ns"] >= self.start_ns) & (ends_ns <= self.end_ns))
        if self._trigger:
            frames = self._trigger.admit(frames)
        limit_ns = self._reach_limit(frames) if self._request.max_frames and len(frames) else None
        if limit_ns is not None:
            frames = frames.compress(frames["start_ns"] + frames["duration_ns"] <= limit_ns)
        self._frames.append(frames)
        return limit_ns

    def add(self, table: str, rows: Rows) -> None:
        self._pending[table].append(rows)

    def add_picture(self, picture: notes.Picture) -> None:
        """It is sent when its row of the thumbnails table is, if that ever is."""
        self._pictures[picture.id] = picture
        self._pictures.pop(picture.id - _MAX_PICTURES_HELD, None)

    def add_monotonic(self, table: str, rows: Rows) -> None:
        """For rows whose times do not yet count from the start of the recording."""
        rows["start_ns"] -= self._origin_ns
        self.add(table, rows)

    def add_lost(self, lost: Rows, *, is_last: bool) -> None:
        """What was lost since the last round."""
        now_ns = self._clock.now_ns() - self._origin_ns
        if is_last and (self.end_ns == NEVER_NS or not self._request.max_frames):
            lost[Lost.GPU_TIMINGS] += self.source.shared.awaited
        if lost.any():
            start_ns = min(self._read_until_ns, self.end_ns - 1) if is_last else self._read_until_ns
            self.add("losses", records.loss_rows(start_ns, now_ns, dict(zip(Lost, lost.tolist(), strict=True))))
        self._read_until_ns = now_ns

    def pack(self, *, is_last: bool) -> None:
        """Reads the calls, and hands the spool all that has come since the last time."""
        now_ns = self._clock.now_ns() - self._origin_ns
        frames, self._frames = tables.concatenate(self._frames, tables.FRAMES), []
        self._spool.add_chunks(codec.encode("frames", self.source.number, frames))
        for ring in self.source.rings.values():
            for piece in ring.calls.read(ring.call_head):
                self._add_calls(calls.parse(piece, ring, self._clock, self._origin_ns), now_ns)
            if is_last:
                self._add_open_marks(ring)
        for start_ns, end_ns, why in self._gaps.take_fresh():
            self._add_gap(start_ns - self._origin_ns, end_ns - self._origin_ns, why)
        if is_last and self._paused_ns is not None:
            self._add_gap(self._paused_ns, now_ns, Gap.PAUSED)
        self._send_pending()
        if self._trigger:
            self._spool_up(self._trigger.release(self.end_ns, everything=is_last))

    def _reach_limit(self, frames: Rows) -> int | None:
        reached_ns: list[int] = []
        for surface in np.unique(frames["surface"]).tolist():
            ends_ns = (frames["start_ns"] + frames["duration_ns"])[frames["surface"] == surface]
            wanted = (self._request.max_frames or 0) - self._frame_counts[surface]
            reached_ns += ends_ns[wanted - 1 : wanted].tolist() if wanted > 0 else []
            self._frame_counts[surface] += len(ends_ns)
        return min(reached_ns, default=None)

    def _recent_edges_ns(self) -> Rows:
        """Calls lag by a few rounds, so older edges cut nothing."""
        return self._frame_edges_ns[self._frame_edges_ns > self._read_until_ns - 5_000_000_000][-_MAX_EDGES:]

    def _add_calls(self, found: calls.Calls, now_ns: int) -> None:
        starts_ns, durations_ns = found.start_ns, found.duration_ns
        if not len(starts_ns):
            return
        is_sound = (
            found.function.max() < len(probe.function_names())
            and durations_ns.min() >= 0
            and int(durations_ns.max()) <= now_ns - int(starts_ns[0]) <= now_ns + self._origin_ns
            and int(starts_ns[-1]) <= now_ns
            and (starts_ns[1:] >= starts_ns[:-1]).all()
        )
        in_gap = self._gaps.touch(starts_ns, durations_ns, self._origin_ns)
        if not is_sound or in_gap is not None:
            found = self._drop_absurd(found, in_gap, now_ns)
        if len(found.start_ns) and (found.start_ns[0] < self.start_ns or found.start_ns[-1] >= self.end_ns):
            found = found.where((found.start_ns >= self.start_ns) & (found.start_ns < self.end_ns))
        if len(found.start_ns):
            self._send(codec.encode("calls", self.source.number, found.columns()))
            self.add("totals", calls.totals(found, self._frame_edges_ns))

    def _drop_absurd(self, found: calls.Calls, in_gap: Rows | None, now_ns: int) -> calls.Calls:
        """Calls that hold a gap, and whatever a clock step or a stray write of the program has made."""
        starts_ns, durations_ns = found.start_ns, found.duration_ns
        sound = (found.function < len(probe.function_names())) & (starts_ns >= -self._origin_ns) & (starts_ns <= now_ns)
        sound &= (durations_ns >= 0) & (durations_ns <= now_ns - starts_ns)
        sound &= starts_ns >= np.maximum.accumulate(np.where(sound, starts_ns, -NEVER_NS))
        if in_gap is not None:
            sound &= ~in_gap
        if count := len(sound) - int(sound.sum()):
            times_ns = starts_ns[~sound].clip(self.start_ns, now_ns)
            lost = {Lost.CALLS: count, Lost.TOTALS: count}
            self.add("losses", records.loss_rows(int(times_ns.min()), int(times_ns.max()), lost))
        return found.where(sound)

    def add_marks(self, marks: Rows) -> None:
        for table, rows in records.mark_rows(marks, self._clock, self._origin_ns):
            if table not in _ONLY_WITH or _ONLY_WITH[table] & set(self._request.gather):
                self.add(table, rows)
        switches = marks.compress(marks["kind"] == layout.MarkKind.PAUSE)
        times_ns = self._clock.to_ns(switches["start"], self._origin_ns)
        for time_ns, is_paused in zip(times_ns.tolist(), switches["values"][:, 0].tolist(), strict=True):
            if self._paused_ns is not None and not is_paused:
                self._add_gap(self._paused_ns, time_ns, Gap.PAUSED)
            self._paused_ns = time_ns if is_paused else None

    def _add_open_marks(self, ring: Ring) -> None:
        marks = ring.open_marks()
        is_zone = marks["kind"] == layout.MarkKind.ZONE
        marks["values"][is_zone, :2] = self._clock.ticks(), self.source.has_ended and self.end_ns == NEVER_NS
        # Unless the thread closed them while we looked, and they would count twice.
        if ring.marks.head() == ring.mark_head:
            self.add_marks(marks)
        else:
            self.add_marks(marks[is_zone & (self._clock.to_ns(marks["start"], self._origin_ns) < self.end_ns)])

    def _add_gap(self, start_ns: int, end_ns: int, why: Gap) -> None:
        self.add("gaps", tables.make(tables.GAPS, 1, start_ns=start_ns, duration_ns=max(end_ns - start_ns, 0), why=why))

    def _send_pending(self) -> None:
        pending, self._pending = self._pending, defaultdict(list)
        for table, parts in pending.items():
            rows = tables.concatenate(parts, tables.DTYPES[table])
            if table in ("zones", "gaps", "losses", "off_cpu"):
                # These may reach over either end of the recording, and are cut to fit.
                ends_ns = np.minimum(rows["start_ns"] + rows["duration_ns"], self.end_ns)
                rows["start_ns"] = np.where(ends_ns > self.start_ns, rows["start_ns"].clip(self.start_ns), -1)
                rows["duration_ns"] = ends_ns - rows["start_ns"]
            rows = rows.compress((rows["start_ns"] >= self.start_ns) & (rows["start_ns"] < self.end_ns))
            self._send(codec.encode(table, self.source.number, tables.in_time_order(rows)))

    def _send(self, chunks: list[codec.Chunk]) -> None:
        if self._trigger:
            self._trigger.hold(chunks)
        else:
            self._spool_up(chunks)

    def _spool_up(self, chunks: list[codec.Chunk]) -> None:
        for chunk in chunks:
            for number in codec.decode(chunk)["picture"].tolist() if chunk.table == "thumbnails" else ():
                if picture := self._pictures.pop(number, None):
                    self._spool.add_note(picture)
        self._spool.add_chunks(chunks)
