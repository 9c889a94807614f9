import numpy as np

from glprof_agent.capture import trigger
from glprof_agent.capture.trigger import FRAMES_AROUND, Trigger
from glprof_protocol import codec, notes
from glprof_protocol.constants import Gap, Lost
from glprof_protocol.levels.calls import CALLS
from glprof_protocol.levels.frames import FRAMES
from tests.agent.bench import MS, reader

SLOW = 100


def run(slow_ms=50):
    """Two hundred frames of a call and a note each, ten at a time. Gives the kept numbers, and what was sent."""
    durations_ns = np.where(np.arange(200) == SLOW, slow_ms, 10) * MS
    frames = FRAMES.make(200, start_ns=np.cumsum(durations_ns) - durations_ns, duration_ns=durations_ns, surface=1)
    flight, kept, chunks, sent_notes = Trigger(1, 20 * MS), [], [], []
    for first in range(0, 200, 10):
        part = frames[first : first + 10]
        kept += np.searchsorted(frames["start_ns"], flight.admit(part)["start_ns"]).tolist()
        flight.hold(
            codec.encode("calls", 1, CALLS.make(10, start_ns=part["start_ns"], function=range(first, first + 10)))
        )
        flight.hold_note(notes.WarningNote(id=first, text=""), int(part["start_ns"][0]))
        chunks += flight.release(2**62, everything=first == 190)
        sent_notes += flight.release_notes(everything=first == 190)
    return kept, reader(chunks), [note.id for note in sent_notes]


def test_the_frames_around_a_slow_one_are_kept_with_all_that_is_theirs():
    kept, rows, note_ids = run()
    assert kept == rows("calls")["function"].tolist() == list(range(SLOW - FRAMES_AROUND, SLOW + FRAMES_AROUND + 1))
    assert note_ids == kept[::10]
    assert rows("gaps").tolist() == [(0, (SLOW - FRAMES_AROUND) * 10 * MS, Gap.NOT_KEPT)]


def test_without_a_slow_frame_nothing_is():
    kept, rows, note_ids = run(slow_ms=20)
    assert kept == note_ids == rows("calls").tolist() == []


def test_calls_that_it_had_no_room_to_hold_count_as_lost(monkeypatch):
    monkeypatch.setattr(trigger, "HELD_BYTES", 1000)
    kept, rows, _ = run()
    assert set(rows("losses")["what"]) == {Lost.CALLS}
    assert len(rows("calls")) + rows("losses")["count"].sum() == len(kept)
