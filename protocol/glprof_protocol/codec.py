"""Packs a table into a chunk: each column as the byte planes that it needs, under zstd."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
import numpy as np
import zstandard
from msgspec import Meta, Struct

from glprof_protocol import packing, tables
from glprof_protocol.errors import DamagedData
from glprof_protocol.packing import Count, Int64
from glprof_protocol.tables import Rows

# Small enough to unpack in a millisecond or two, which makes it the unit of random access.
MAX_ROWS = 1 << 16

Columns = Rows | Mapping[str, Rows]


class Chunk(Struct, frozen=True, array_like=True):
    table: str
    process: Count
    first_ns: Int64  # The least `start_ns`.
    last_ns: Int64  # The greatest `start_ns`.
    end_ns: Int64  # The latest time that a row reaches.
    rows: Annotated[int, Meta(ge=1, le=MAX_ROWS)]
    data: bytes


class _Column(Struct, array_like=True):
    name: str
    base: Int64
    width_bytes: Annotated[int, Meta(ge=0, le=8)]


class _Data(Struct, array_like=True):
    columns: Annotated[list[_Column], Meta(max_length=32)]
    planes: bytes


def encode(table: str, process: int, rows: Columns) -> list[Chunk]:
    names = tables.DTYPES[table].names or ()
    return [
        _encode_one(table, process, {name: rows[name][at : at + MAX_ROWS] for name in names})
        for at in range(0, len(rows["start_ns"]), MAX_ROWS)
    ]


def _encode_one(table: str, process: int, columns: dict[str, Rows]) -> Chunk:
    starts_ns = columns["start_ns"]
    ends_ns = starts_ns + columns.get("duration_ns", 0)
    first_ns = int(starts_ns.min())
    # The gap since the last row ended is a far smaller number than the time itself.
    gaps_ns = np.empty(len(starts_ns), np.int64)
    gaps_ns[0] = starts_ns[0] - first_ns
    np.subtract(starts_ns[1:], ends_ns[:-1], out=gaps_ns[1:])

    described, planes = [], []
    for name, values in (columns | {"start_ns": gaps_ns}).items():
        base = int(values.min())
        width_bytes = ((int(values.max()) - base).bit_length() + 7) // 8
        described.append(_Column(name, base, width_bytes))
        if width_bytes:
            offsets = np.subtract(values, base, dtype="<i8")
            planes.append(offsets.view(np.uint8).reshape(-1, 8)[:, :width_bytes].T.tobytes())
    data = packing.pack(_Data(described, zstandard.ZstdCompressor(1, write_checksum=True).compress(b"".join(planes))))
    return Chunk(table, process, first_ns, int(starts_ns.max()), int(ends_ns.max()), len(starts_ns), data)


def decode(chunk: Chunk) -> Rows:
    dtype = dtype_of(chunk.table)
    data: _Data = packing.unpack(chunk.data, _Data)
    planes = _decompress(data.planes, chunk.rows * sum(column.width_bytes for column in data.columns))
    rows = np.zeros(chunk.rows, dtype)
    names = dtype.names or ()
    at = 0
    for column in data.columns:
        if column.name not in names:
            raise DamagedData(f"The {chunk.table} table has no column {column.name[:40]!r}.")
        values: Any = np.int64(column.base)
        for plane in range(column.width_bytes):
            values = values + (planes[at : at + chunk.rows].astype(np.int64) << 8 * plane)
            at += chunk.rows
        rows[column.name] = np.asarray(values)
    durations_ns = rows["duration_ns"] if "duration_ns" in names else 0
    rows["start_ns"] = np.cumsum(rows["start_ns"] + durations_ns) - durations_ns + chunk.first_ns
    if "function" in names and rows["function"].max() >= tables.MAX_FUNCTIONS:
        raise DamagedData("A call names a function that does not exist.")
    if np.min(durations_ns) < 0:
        raise DamagedData("A duration is negative.")
    return rows


def dtype_of(table: str) -> np.dtype[Any]:
    if table not in tables.DTYPES:
        raise DamagedData(f"There is no table {table[:40]!r}.")
    return tables.DTYPES[table]


def checked(fields: tuple[Any, ...]) -> Chunk:
    """A chunk from fields that were stored apart, and so are not to be trusted."""
    try:
        return msgspec.convert(fields, Chunk)
    except msgspec.ValidationError as error:
        raise DamagedData(f"A chunk is malformed: {error}.") from None


def _decompress(packed: bytes, size_bytes: int) -> Rows:
    try:
        # Compared first, because zstd allocates whatever size the frame claims.
        if zstandard.frame_content_size(packed) != size_bytes:
            raise DamagedData("A chunk does not have the size that its columns need.")
        return np.frombuffer(zstandard.decompress(packed), np.uint8)
    except zstandard.ZstdError as error:
        raise DamagedData(f"A chunk does not unpack: {error}.") from None
