"""Opens the SQLite database of a recording: checks that it is one, and saves what it can of one that is cut off."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from glprof_protocol import notes, packing
from glprof_protocol.errors import DamagedData, GlprofError
from glprof_recording.storage import schema

_HEADER_BYTES = 100
_CUT_OFF = notes.WarningNote(
    id=notes.READER_WARNING_ID, text="The file is cut off, as by an unfinished copy. This is the part that is whole."
)


def open_database(path: Path) -> sqlite3.Connection:
    head = _checked_header(path)
    with schema.explained(path):
        # Opened for writing where allowed: that lets SQLite roll back the transaction of a killed recorder.
        database = _connect(f"{path.absolute().as_uri()}?mode=rw")
        try:
            database.execute("SELECT count(*) FROM sqlite_master").fetchall()
        except sqlite3.DatabaseError:
            database.close()
            if (journal := Path(f"{path}-journal")).exists() and not _may_change(path, journal, path.parent):
                raise GlprofError(
                    f"{path} was being written when its recorder died, and is read-only, so it cannot be repaired "
                    f"here. Copy it, with {journal.name}, to a folder that you can write to, and make both writable."
                ) from None
            if not _is_cut_off(path, head):
                raise
            return _salvage(path)
        except UnicodeDecodeError:
            raise GlprofError(f"{path} is damaged: its list of tables is garbled.") from None
        if not _indexes_agree(database):
            database.close()
            raise DamagedData("Its index does not match what it holds.")
    return database


def _may_change(*paths: Path) -> bool:
    return all(os.access(path, os.W_OK) for path in paths)


def _indexes_agree(database: sqlite3.Connection) -> bool:
    """A damaged index hides rows without any error. The blobs, which are the bulk, have checksums of their own."""
    query = "SELECT integrity_check = 'ok' FROM pragma_integrity_check(?)"
    return all(database.execute(query, [table]).fetchall() == [(1,)] for table in ("notes", "chunks"))


def _connect(uri: str) -> sqlite3.Connection:
    return sqlite3.connect(uri, uri=True, timeout=schema.BUSY_TIMEOUT_S, check_same_thread=False)


def _checked_header(path: Path) -> bytes:
    """The offsets here are those of SQLite's file header."""
    try:
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise GlprofError(f"{path} is not a plain file. Save the recording to one first.")
        with path.open("rb") as file:
            head = file.read(_HEADER_BYTES)
    except OSError as error:
        raise GlprofError(f"Cannot open {path}: {error.strerror}.") from None
    if not head:
        raise GlprofError(f"{path} is empty, not a glprof recording.")
    if not head.startswith(b"SQLite format 3\0") or int.from_bytes(head[68:72]) != schema.APPLICATION_ID:
        raise GlprofError(f"{path} is not a glprof recording.")
    if (version := int.from_bytes(head[60:64])) > schema.FORMAT_VERSION:
        raise GlprofError(
            f"{path} comes from a newer glprof: it has format {version}, and this one reads up to "
            f"{schema.FORMAT_VERSION}. Upgrade glprof."
        )
    return head


def _is_cut_off(path: Path, head: bytes) -> bool:
    page_bytes, page_count = int.from_bytes(head[16:18]), int.from_bytes(head[28:32])
    return path.stat().st_size < page_bytes * page_count


def _salvage(path: Path) -> sqlite3.Connection:
    """A temporary copy of the rows up to the first that is missing. The file itself is left as it is."""
    copy = _connect("file:")
    copy.executescript(schema.TABLES)
    with closing(_connect(f"{path.absolute().as_uri()}?immutable=1")) as cut, copy:
        cut.execute("PRAGMA writable_schema = ON")  # With this, SQLite overlooks that pages are missing.
        for table, columns in (("notes", 5), ("chunks", 9), ("blobs", 2)):
            with suppress(sqlite3.DatabaseError, UnicodeDecodeError):
                rows = cut.execute(f"SELECT * FROM {table} ORDER BY id")
                copy.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * columns)})", rows)
        # The last page may be there in part, and frames come a moment before their calls.
        copy.execute("DELETE FROM chunks WHERE id >= (SELECT coalesce(max(id), 0) - 1 FROM blobs)")
        copy.execute(
            "DELETE FROM chunks AS own WHERE name = 'frames' AND end_ns > "
            "(SELECT max(last_ns) FROM chunks WHERE name = 'totals' AND process = own.process)"
        )
        copy.execute("DELETE FROM notes WHERE kind = 'end'")
        copy.execute("INSERT INTO notes VALUES (NULL, 'caveat', 0, ?, ?)", (_CUT_OFF.id, packing.pack(_CUT_OFF)))
    # SQLite moves a table's first rows to the file's end when they outgrow one page, so the header can be lost too.
    if not copy.execute("SELECT 1 FROM chunks, notes WHERE kind = ?", [notes.kind_of(notes.Header)]).fetchone():
        raise GlprofError(f"{path} is cut off, as by an unfinished copy, and too little of it is left to read.")
    return copy
