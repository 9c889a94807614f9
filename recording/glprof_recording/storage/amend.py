"""Adds notes to a recording that is already there, whether or not it is still being written."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from glprof_protocol import notes, packing
from glprof_recording.storage import schema


def add_notes(path: Path, new_notes: Iterable[notes.Note]) -> None:
    uri = f"{path.absolute().as_uri()}?mode=rw"
    with schema.explained(path), closing(sqlite3.connect(uri, uri=True, timeout=schema.BUSY_TIMEOUT_S)) as file, file:
        file.executemany(
            "INSERT INTO notes (kind, process, subject, body) VALUES (?, ?, ?, ?)",
            [(notes.kind_of(type(note)), note.process, note.id, packing.pack(note)) for note in new_notes],
        )
