"""Thumbnails, from the probe's pixels."""

import struct
import zlib
from typing import Annotated

from msgspec import Meta

from glprof_protocol import notes
from glprof_protocol.packing import Count


class Pixels(notes.Note, frozen=True, kw_only=True):
    """From the probe: rows from the top down. `start` is in ticks."""

    start: Count
    surface: Annotated[int, Meta(ge=0, lt=2**32)]
    width: Annotated[int, Meta(ge=1, le=1024)]
    rgb: Annotated[bytes, Meta(min_length=3, max_length=3 << 20)]


def to_png(pixels: Pixels) -> bytes:
    row_bytes = 3 * pixels.width
    height = len(pixels.rgb) // row_bytes
    unfiltered = b"".join(b"\0" + pixels.rgb[row * row_bytes : (row + 1) * row_bytes] for row in range(height))
    parts = (
        b"IHDR" + struct.pack(">IIBBBBB", pixels.width, height, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(unfiltered, 1),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(part) - 4).to_bytes(4) + part + zlib.crc32(part).to_bytes(4) for part in parts
    )
