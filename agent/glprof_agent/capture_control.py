"""Which client is recording: starts, stops and gives up its capture, and sends it the batches."""

from collections import deque
from collections.abc import Callable

from glprof_agent.capture.capture import Capture
from glprof_agent.clients import Clients
from glprof_protocol import messages
from glprof_protocol.errors import GlprofError

# How long a recording waits for a client that is out of reach: while the program runs, and once it has ended.
ABSENCE_S = 600
ABSENCE_AFTER_END_S = 60


class CaptureControl:
    def __init__(self, clients: Clients, begin: Callable[[messages.Start], Capture]) -> None:
        """`begin` may refuse, with a GlprofError."""
        self.capture: Capture | None = None
        self._owner = b""
        self._clients, self._begin = clients, begin
        self._finished: deque[str] = deque(maxlen=16)

    def handle(self, client: bytes, message: messages.FromClient) -> None:
        own = self.capture if self._owner == client else None
        match message:
            case messages.Hello() if own:
                own.spool.rewind()
            case messages.Start() if message.recording not in (*self._finished, own and own.name):
                self._start(client, message)
            case messages.Stop() if own and own.name == message.recording:
                own.stop("stopped")
                if message.discard:
                    self.drop()
            case messages.Ack() if own and own.name == message.recording:
                own.spool.acknowledge(message.batches)
                if own.is_closed and own.spool.is_empty:
                    self.drop()
            case messages.Bye() if own:
                self.drop()

    def send_batches(self) -> None:
        capture = self.capture
        while capture and (batch := capture.spool.next_to_send()) and self._clients.send(self._owner, batch):
            capture.spool.mark_sent()

    def drop_if_abandoned(self, *, program_has_ended: bool) -> None:
        if self.capture and self._clients.silent_s(self._owner) > (
            ABSENCE_AFTER_END_S if program_has_ended else ABSENCE_S
        ):
            self.drop()

    def drop(self) -> None:
        if self.capture:
            self.capture.close()
            self._finished.append(self.capture.name)
            self.capture = None

    def _start(self, client: bytes, start: messages.Start) -> None:
        # A recorder that was killed says no goodbye, and must not keep the next one out.
        if self._owner == client or self._clients.silent_s(self._owner) > messages.SILENCE_S:
            self.drop()
        try:
            if self.capture:
                raise GlprofError("Another viewer is recording this program. Only one can at a time.")
            self.capture, self._owner = self._begin(start), client
        except GlprofError as error:
            self._clients.send(client, messages.Refusal(start.recording, str(error)))
