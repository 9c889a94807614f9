"""The layout of a recording file, and the plain names of what can go wrong with one."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from glprof_protocol.errors import DamagedData, GlprofError

SUFFIX = ".glprof"
APPLICATION_ID = int.from_bytes(b"GLPF")
FORMAT_VERSION = 2

# A chunk of level 0 is as the agent sent it. One of level n is a block: it stands for the chunks of level n - 1, of
# its table and process, whose ids run from its `first_child` up to its own.
TABLES = f"""
PRAGMA page_size = 8192;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
BEGIN;
CREATE TABLE notes (
    id INTEGER PRIMARY KEY, kind TEXT NOT NULL, process INTEGER NOT NULL, subject INTEGER NOT NULL, body BLOB NOT NULL
);
CREATE INDEX notes_by_kind ON notes (kind);
CREATE INDEX notes_by_subject ON notes (kind, process, subject);
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, process INTEGER NOT NULL,
    first_ns INTEGER NOT NULL, last_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL, row_count INTEGER NOT NULL,
    level INTEGER NOT NULL, first_child INTEGER NOT NULL
);
CREATE INDEX chunks_by_name ON chunks (name, process);
CREATE TABLE blobs (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
COMMIT;
"""

BUSY_TIMEOUT_S = 60


def without_promise(error: str) -> str:
    """For a file that was removed, since nothing had reached it."""
    return re.sub(
        r"(?<=\. )(?:(?!\. ).)* keeps what (was recorded until now|had arrived)\.$", "Nothing was recorded.", error
    )


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns a failure to read or write `path` into an error that says which kind it is."""
    try:
        yield
    except DamagedData as error:
        raise GlprofError(f"{path} is damaged. {error}") from None
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_FULL:
            raise GlprofError(f"The disk is full. {path} keeps what was recorded until now.") from None
        if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_IOERR_WRITE:
            raise GlprofError(
                f"Cannot write {path}: the disk failed, or a quota or limit on size was reached. "
                "It keeps what was recorded until now."
            ) from None
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, 0):
            raise GlprofError(f"{path} is damaged: {error}.") from None
        raise GlprofError(f"Cannot use {path}: {error}.") from None
