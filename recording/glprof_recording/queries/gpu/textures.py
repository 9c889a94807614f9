"""The largest textures that a process held."""

from dataclasses import dataclass

import numpy as np

from glprof_protocol import tables
from glprof_protocol.levels.memory import TEXTURES
from glprof_protocol.tables import Rows
from glprof_recording.queries.names import Names
from glprof_recording.queries.selection import Selection
from glprof_recording.storage.spans import Spans

_FORMATS = {
    0x1902: "DEPTH_COMPONENT", 0x1903: "RED", 0x1906: "ALPHA", 0x1907: "RGB", 0x1908: "RGBA", 0x1909: "LUMINANCE",
    0x190A: "LUMINANCE_ALPHA", 0x8051: "RGB8", 0x8058: "RGBA8", 0x8059: "RGB10_A2", 0x805B: "RGBA16", 0x80E1: "BGRA",
    0x81A5: "DEPTH_COMPONENT16", 0x81A6: "DEPTH_COMPONENT24", 0x8227: "RG", 0x8229: "R8", 0x822A: "R16", 0x822B: "RG8",
    0x822D: "R16F", 0x822E: "R32F", 0x822F: "RG16F", 0x8230: "RG32F", 0x83F0: "RGB_S3TC_DXT1", 0x83F1: "RGBA_S3TC_DXT1",
    0x83F2: "RGBA_S3TC_DXT3", 0x83F3: "RGBA_S3TC_DXT5", 0x8814: "RGBA32F", 0x8815: "RGB32F", 0x881A: "RGBA16F",
    0x881B: "RGB16F", 0x88F0: "DEPTH24_STENCIL8", 0x8C3A: "R11F_G11F_B10F", 0x8C41: "SRGB8", 0x8C43: "SRGB8_ALPHA8",
    0x8CAC: "DEPTH_COMPONENT32F", 0x8CAD: "DEPTH32F_STENCIL8", 0x8D62: "RGB565", 0x8E8C: "RGBA_BPTC_UNORM",
    0x9274: "RGB8_ETC2", 0x9278: "RGBA8_ETC2_EAC",
}  # fmt: skip


@dataclass(frozen=True)
class Texture:
    name: int
    share_group: int
    label: str
    sides: tuple[int, int, int]
    format: str
    size_bytes: int  # An estimate: drivers pad and compress.

    @property
    def shape(self) -> str:
        return shape(*self.sides)

    @property
    def title(self) -> str:
        return f"texture {self.name} ({self.label})" if self.label else f"texture {self.name}"


def largest_textures(selection: Selection, count: int = 1000) -> list[Texture]:
    """Those held at any time from the selection's start to its end, each at its largest. Largest first."""
    start_ns, end_ns = int(selection.spans.starts_ns[0]), int(selection.spans.ends_ns[-1])
    held = np.empty(0, TEXTURES.dtype)
    for rows in selection.scan("textures", Spans.between(end_ns=start_ns)):
        held = _one_each(held, rows, greatest="start_ns")
    for rows in selection.scan("textures", Spans.between(start_ns, end_ns)):
        held = _largest(_one_each(held, rows, greatest="size_bytes"), count)
    names = Names(selection)
    return [
        Texture(name, group, names.label("texture", group, name), (width, height, depth), _format(format_), size_bytes)
        for _, group, name, width, height, depth, format_, size_bytes in _largest(held, count).tolist()
    ]


def shape(width: int, height: int, depth: int) -> str:
    sides = [width, *([height] if height > 1 or depth > 1 else []), *([depth] if depth > 1 else [])]
    return " × ".join(map(str, sides))


def _format(value: int) -> str:
    return _FORMATS.get(value, f"{value:#06x}")


def _one_each(known: Rows, more: Rows, greatest: str) -> Rows:
    rows = tables.concatenate([known, more], TEXTURES.dtype)
    rows = rows.take(np.lexsort([rows[greatest], rows["object"], rows["share_group"]])[::-1])
    return rows.take(tables.run_starts(rows["share_group"], rows["object"]))


def _largest(rows: Rows, count: int) -> Rows:
    rows = rows[rows["size_bytes"] > 0]
    return rows.take(np.lexsort([rows["object"], -rows["size_bytes"]])[:count])
