"""Which tables, columns and notes a peer understands, so that it is sent no others."""

from msgspec import Struct

from glprof_protocol import codec, gather
from glprof_protocol.codec import Chunk
from glprof_protocol.notes import Note, kind_of


class Vocabulary(Struct, frozen=True):
    tables: dict[str, tuple[str, ...]]  # The columns of each.
    notes: frozenset[str]

    def fit_notes(self, notes: list[Note]) -> list[Note]:
        return [note for note in notes if kind_of(type(note)) in self.notes]

    def fit_chunks(self, chunks: list[Chunk]) -> list[Chunk]:
        return [fitted for chunk in chunks for fitted in self._fit(chunk)]

    def _fit(self, chunk: Chunk) -> list[Chunk]:
        own = gather.TABLES[chunk.table].names
        shared = tuple(name for name in own if name in self.tables.get(chunk.table, ()))
        if "start_ns" not in shared:
            return []
        return [chunk] if shared == own else codec.encode(chunk.table, chunk.process, codec.decode(chunk), shared)


def own() -> Vocabulary:
    return Vocabulary({name: table.names for name, table in gather.TABLES.items()}, frozenset(gather.NOTE_TYPES))


# What a peer that does not say understands. These never change.
FIRST_LEVELS = ("calls", "totals", "gpu", "draws", "pixels", "memory", "stacks", "sched", "thumbnails")
_FIRST_NOTES = "header end caveat process thread context surface zone timer program label stack picture"
_FIRST_TABLES = """
    frames duration_ns surface thread swap_ns injected_ns cpu_ns queued_ns voluntary_switches involuntary_switches flags
    calls duration_ns function thread context zone
    totals function thread context zone count total_ns min_ns max_ns
    losses duration_ns what count
    gaps duration_ns why
    details function thread context zone vertices instances object width height depth size_bytes
    counters thread context program_switches vertices uploaded_bytes texture_bytes buffer_bytes
    textures share_group object width height depth format size_bytes
    zones duration_ns thread context zone unbalanced injected_ns
    passes duration_ns delay_ns gpu_ns thread context zone framebuffer
    draws duration_ns delay_ns gpu_ns function thread context zone program vertices samples primitives \
        vertex_invocations fragment_invocations
    off_cpu duration_ns thread preempted
    stacks duration_ns function thread stack
    thumbnails surface picture
"""
FIRST = Vocabulary(
    {name: ("start_ns", *columns) for name, *columns in map(str.split, _FIRST_TABLES.strip().splitlines())},
    frozenset(_FIRST_NOTES.split()),
)
