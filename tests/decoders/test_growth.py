"""The file and the wire once they have gained a column, a table, a note or a gather level."""

import shutil
from dataclasses import replace

import pytest

from glprof_protocol import codec, gather, messages, notes, packing, vocabulary
from glprof_protocol.constants import NOT_MEASURED
from glprof_protocol.levels.frames import FRAMES
from glprof_protocol.tables import Table
from tests import support
from tests.decoders.test_file import FORMAT_1

WIDER = replace(FRAMES, columns=f"{FRAMES.columns} later_ns")
LATER = Table(name="later", columns="start_ns value")


class Later(notes.Note, frozen=True, kw_only=True):
    pass


@pytest.fixture
def grow(monkeypatch):
    def grow():
        monkeypatch.setitem(gather.TABLES, "frames", WIDER)
        monkeypatch.setitem(gather.TABLES, "later", LATER)

    return grow


def later_batch():
    chunks = codec.encode("frames", 1, WIDER.make(2, duration_ns=[5, 6], later_ns=9)) + codec.encode(
        "later", 1, LATER.make(1)
    )
    return messages.Batch("a", 0, [Later(), notes.WarningNote(text="kept")], chunks)


def test_an_old_file_reads_as_not_measured_there(tmp_path, grow):
    selection = support.opened(shutil.copy(FORMAT_1, tmp_path / "r"))
    before = selection.rows("frames")
    grow()
    after = selection.rows("frames")
    assert after[list(FRAMES.names)].tolist() == before.tolist()
    assert after["later_ns"].tolist() == [NOT_MEASURED] * 8
    assert len(selection.rows("later")) == 0


def test_what_is_unknown_is_skipped(grow, monkeypatch):
    grow()
    packed = packing.pack(later_batch())
    monkeypatch.undo()
    batch = messages.unpack_from_agent(packed)
    assert batch.notes == [notes.WarningNote(text="kept")]
    assert [codec.decode(chunk)["duration_ns"].tolist() for chunk in batch.chunks] == [[5, 6]]
    assert messages.unpack_from_agent(packing.pack({"type": "later"})) is None


def test_a_client_that_does_not_say_is_sent_only_the_first_vocabulary(grow):
    grow()
    batch, understood = (
        later_batch(),
        packing.unpack(packing.pack({"type": "hello", "watch": False}), messages.FromClient).understands,
    )
    assert understood.fit_notes(batch.notes) == batch.notes[1:]
    assert [codec.decode(chunk)["later_ns"].tolist() for chunk in understood.fit_chunks(batch.chunks)] == [[-1, -1]]
    assert vocabulary.own().fit_chunks(batch.chunks) == batch.chunks


def test_no_released_name_has_gone():
    own = vocabulary.own()
    assert vocabulary.FIRST.notes <= own.notes and set(vocabulary.FIRST_LEVELS) <= set(gather.LEVELS)
    assert all(set(columns) <= set(own.tables[name]) for name, columns in vocabulary.FIRST.tables.items())
