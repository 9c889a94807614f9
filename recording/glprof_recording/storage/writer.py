"""Writes a recording file as its batches arrive."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from glprof_protocol import codec, notes, packing, tables
from glprof_protocol.codec import Chunk
from glprof_protocol.errors import GlprofError
from glprof_protocol.gather import TABLES
from glprof_recording.storage import schema

# Blocks let a query on a long range read a few chunks: tables are rolled up, or their small chunks joined.
BLOCK_CHILDREN = 8
_JOIN_BELOW_ROWS = 1024
_SUM_FROM_ROWS = 16_384  # Of a quick program. A query would have to read up to 14 such chunks at its edges.
_PAGES_AT_ONCE = 1024


@dataclass
class _Child:
    id: int
    chunk: Chunk


class Writer:
    """Not for two threads at once. Whatever was committed survives a crash."""

    def __init__(self, path: Path, *, durable: bool = True) -> None:
        """Creates `path`, which must not exist. Without `durable`, it need not survive a power cut."""
        self.path = path
        self._orphans: dict[tuple[str, int, int], list[_Child]] = defaultdict(list)
        try:
            path.touch(exist_ok=False)
        except OSError as error:
            raise GlprofError(f"Cannot create {path}: {error.strerror}.") from None
        try:
            with schema.explained(path):
                # The default rollback journal leaves no side file between transactions, unlike the write-ahead log.
                self._db = sqlite3.connect(path.absolute(), timeout=schema.BUSY_TIMEOUT_S, check_same_thread=False)
                self._db.execute(f"PRAGMA synchronous = {'NORMAL' if durable else 'OFF'}")
                self._db.executescript(schema.TABLES)
        except GlprofError as error:
            path.unlink()
            raise GlprofError(schema.without_promise(str(error))) from None

    def add(self, new_notes: Iterable[notes.Note], chunks: Iterable[Chunk]) -> None:
        """One transaction."""
        with schema.explained(self.path), self._db:
            self._db.executemany(
                "INSERT INTO notes (kind, process, subject, body) VALUES (?, ?, ?, ?)",
                [(notes.kind_of(type(note)), note.process, note.id, packing.pack(note)) for note in new_notes],
            )
            for chunk in chunks:
                self._insert(chunk, level=0, first_child=0)

    def close(self) -> None:
        self._db.close()

    def _insert(self, chunk: Chunk, level: int, first_child: int) -> None:
        table = TABLES[chunk.table]
        chunk_id = self._db.execute("INSERT INTO blobs (data) VALUES (?)", [chunk.data]).lastrowid or 0
        extent = (chunk.first_ns, chunk.last_ns, chunk.end_ns, chunk.rows)
        self._db.execute(
            "INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [chunk_id, chunk.table, chunk.process, *extent, level, first_child],
        )
        children = self._orphans[chunk.table, chunk.process, level]
        if not table.has_blocks or (not table.roll_up and chunk.rows >= _JOIN_BELOW_ROWS):
            children.clear()  # A block's children must follow each other.
            return
        children.append(_Child(chunk_id, chunk))
        is_large = table.roll_up and level == 0 and sum(child.chunk.rows for child in children) >= _SUM_FROM_ROWS
        if len(children) < BLOCK_CHILDREN and not is_large:
            return
        del self._orphans[chunk.table, chunk.process, level]
        # Unpacked together, which takes a fraction of the time: between batches, the caches go cold.
        rows = tables.concatenate([codec.decode(child.chunk) for child in children], table.dtype)
        if table.roll_up:
            rows = table.roll_up(tables.in_time_order(rows))
        if len(rows) <= (codec.MAX_BLOCK_ROWS if table.roll_up else codec.MAX_ROWS):
            block = codec.encode_block(chunk.table, chunk.process, rows)
            last_ns = max(child.chunk.last_ns for child in children)
            self._insert(replace(block, last_ns=last_ns, end_ns=max(block.end_ns, last_ns)), level + 1, children[0].id)


def save_copy(source: Path, destination: Path, progress: Callable[[float], object] = float) -> None:
    """An old `destination` stays until the copy is whole. `progress` may raise to end it."""
    draft = destination.with_name(f".{destination.name}.part")
    try:
        draft.write_bytes(b"")
        with (
            schema.explained(destination),
            closing(sqlite3.connect(source.absolute(), timeout=schema.BUSY_TIMEOUT_S)) as original,
            closing(sqlite3.connect(draft.absolute())) as copy,
        ):
            original.backup(copy, pages=_PAGES_AT_ONCE, progress=lambda _, left, pages: progress(1 - left / pages))
        draft.replace(destination)
    except OSError as error:
        raise GlprofError(f"Cannot save {destination}: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)
