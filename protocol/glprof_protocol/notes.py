"""Notes: whatever a recording holds that is not a row of numbers.

A later note about the same thing replaces the earlier one.
"""

from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

from glprof_protocol.packing import Count, Int64
from glprof_protocol.tables import MAX_FUNCTIONS


class Note(Struct, frozen=True, kw_only=True, tag=str.lower, tag_field="note"):
    process: Count = 0  # Counts from 1 within a launch, since `exec` keeps a pid. 0 is the whole recording.
    id: Count = 0


class Request(Struct, frozen=True, kw_only=True):
    """What the user asked a recording to be."""

    gather: tuple[str, ...] = ()
    max_frames: Annotated[int, Meta(ge=1)] | None = None
    seconds: Annotated[float, Meta(gt=0, le=1e9)] | None = None
    frame_end: str | None = None


class Header(Note, frozen=True, kw_only=True):
    """The first note of every recording."""

    identity: str
    glprof_version: str
    started_unix_ns: Int64
    request: Request
    command: list[str]
    host: str
    cpu: str
    kernel: str
    clock: str
    # Indexed by the `function` column.
    function_names: Annotated[list[str], Meta(max_length=MAX_FUNCTIONS)]
    function_kinds: Annotated[list[str], Meta(max_length=MAX_FUNCTIONS)]


class End(Note, frozen=True, kw_only=True):
    """The last note of every recording that was not cut short."""

    reason: str  # "stopped", "limit" or "program-ended"
    duration_ns: Int64


class Process(Note, frozen=True, kw_only=True):
    pid: Count
    name: str
    command: list[str]


class Thread(Note, frozen=True, kw_only=True):
    """Its id is the kernel's thread id."""

    name: str


class Context(Note, frozen=True, kw_only=True):
    api: str
    vendor: str = ""
    renderer: str = ""
    version: str = ""


class Surface(Note, frozen=True, kw_only=True):
    name: str
    context: Count = 0  # The one that was current at a swap.


class Caveat(Note, frozen=True, kw_only=True):
    """A sentence that the reader of the figures needs."""

    text: str


AnyNote: TypeAlias = Header | End | Process | Thread | Context | Surface | Caveat


def kind_of(note_type: type[Note]) -> str:
    return str(note_type.__struct_config__.tag)
