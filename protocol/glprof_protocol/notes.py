"""Notes: whatever a recording holds that is not a row of numbers.

A later note about the same thing replaces the earlier one.
"""

from typing import Annotated, Literal, TypeAlias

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
    paused: bool = False
    trigger_ms: Annotated[float, Meta(gt=0, le=1e9)] | None = None
    gpu_flush: Literal["auto", "always", "never"] = "auto"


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
    # Measured on the target: what recording adds to a call, and the part of that which lies inside its duration.
    call_cost_ns: float | None = None
    call_floor_ns: float | None = None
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
    share_group: Count = 0


class Surface(Note, frozen=True, kw_only=True):
    name: str
    context: Count = 0  # The one that was current at a swap.
    width: Count | None = None
    height: Count | None = None
    swap_interval: int | None = None


class Caveat(Note, frozen=True, kw_only=True):
    """A sentence that the reader of the figures needs. The agent numbers them."""

    text: str


class Zone(Note, frozen=True, kw_only=True):
    """One path in the tree of zones. A parent's id is below those of its children, and 0 is the root."""

    parent: Count
    name: str
    kind: Literal["zone", "group", "marker"]  # From glprof's own API, a debug group, or a debug marker.


class Timer(Note, frozen=True, kw_only=True):
    """How the GPU was timed in the context of that id."""

    method: Literal["timestamps", "flushed timestamps", "none"]
    reason: str  # A sentence on why.
    resolution_ns: Count | None = None


class Shader(Struct, frozen=True, kw_only=True):
    stage: str  # "vertex", "fragment" and so on.
    source: str


class Program(Note, frozen=True, kw_only=True):
    """What drew. A program that is linked again gets a new id."""

    kind: Literal["program", "pipeline", "fixed-function"]
    name: Count  # Its GL name.
    label: str = ""
    shaders: list[Shader] = []  # Empty where the source cannot be had, as from a binary.


class Label(Note, frozen=True, kw_only=True):
    """What glObjectLabel called a texture, buffer or framebuffer."""

    kind: str
    share_group: Count
    name: Count
    text: str


class Place(Struct, frozen=True, kw_only=True):
    """One level of a stack. Where a file is stripped, only `module` and `offset` are known."""

    module: str
    offset: Count = 0
    function: str | None = None
    file: str | None = None
    line: Count | None = None


class Stack(Note, frozen=True, kw_only=True):
    """Both run from the GL call's caller outwards."""

    native: list[Place]
    python: list[Place] = []


class Picture(Note, frozen=True, kw_only=True):
    png: bytes


AnyNote: TypeAlias = (
    (Header | End | Caveat)
    | (Process | Thread | Context | Surface)
    | (Zone | Timer | Program | Label | Stack | Picture)
)


def kind_of(note_type: type[Note]) -> str:
    return str(note_type.__struct_config__.tag)
