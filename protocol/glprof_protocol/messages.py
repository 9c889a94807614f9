"""What a client and an agent say to each other.

A message is two ZeroMQ frames: a greeting, whose form no version may change, and a msgpack body.
"""

from typing import Literal, TypeAlias

from msgspec import Struct

from glprof_protocol.codec import Chunk
from glprof_protocol.experiments import Question, Result
from glprof_protocol.notes import AnyNote, Request
from glprof_protocol.packing import Count

GREETING = b"glprof protocol 1"
HEARTBEAT_S = 0.25
# A peer that misses this many seconds of heartbeats is out of reach.
SILENCE_S = 3.0
MAX_CLIENT_MESSAGE_BYTES = 2 << 20
MAX_AGENT_MESSAGE_BYTES = 32 << 20


class Message(Struct, frozen=True, tag=str.lower):
    pass


class Hello(Message, frozen=True):
    """Opens every connection. The agent answers with its status, and sends again what was not acknowledged."""

    watch: bool  # Asks for live frames.


class Start(Message, frozen=True):
    take: str  # The client names the recording, so that saying this twice starts only one.
    request: Request


class Stop(Message, frozen=True):
    take: str
    discard: bool = False  # The client wants no more of it.


class Experiment(Message, frozen=True):
    """Said again with every heartbeat for as long as the client wants it. When that stops, so does the experiment."""

    name: str
    question: Question


class Ack(Message, frozen=True):
    """The client's heartbeat. The first `batches` batches of `take` are on disk."""

    take: str = ""
    batches: Count = 0


class Bye(Message, frozen=True):
    pass


class Status(Message, frozen=True):
    """The agent's heartbeat."""

    agent: str  # Changes when the agent is restarted.
    program: Literal["waiting", "running", "ended"]
    exit_status: int | None
    take: str | None  # The recording under way, whoever started it.


class Refusal(Message, frozen=True):
    take: str
    reason: str


class Outcome(Message, frozen=True):
    """The answer to each Experiment message."""

    name: str
    progress: float = 0
    is_done: bool = False
    error: str | None = None
    result: Result | None = None


class Live(Message, frozen=True):
    """Frames and notes for whoever watches. Not sent again if the link drops."""

    notes: list[AnyNote]
    chunks: list[Chunk]


class Batch(Message, frozen=True):
    """Part of a recording. The agent keeps it until it is acknowledged."""

    take: str
    number: Count
    notes: list[AnyNote]
    chunks: list[Chunk]


FromClient: TypeAlias = Hello | Start | Stop | Experiment | Ack | Bye
FromAgent: TypeAlias = Status | Refusal | Outcome | Live | Batch
