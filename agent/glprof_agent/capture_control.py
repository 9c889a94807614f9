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

_TAKEN_OVER = "Another client took over. The recording keeps what had arrived."
_BUSY = "Another viewer is recording this program. Only one can at a time."
_SILENT = " That one has not answered for {:.0f} s, but may come back."
_HOW = " To end its recording and start yours, add --take-over."


class CaptureControl:
    def __init__(self, clients: Clients, begin: Callable[[messages.Start], Capture]) -> None:
        """`begin` may refuse, with a GlprofError."""
        self.capture: Capture | None = None
        self._owner = b""
        self._clients, self._begin = clients, begin
        self._finished: deque[str] = deque(maxlen=16)
        self._taken_over: deque[str] = deque(maxlen=16)

    @property
    def owner_is_silent(self) -> bool:
        return self.capture is not None and self._clients.silent_s(self._owner) > messages.SILENCE_S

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
            case messages.Ack() if message.recording in self._taken_over:
                self._clients.send(client, messages.Refusal(message.recording, _TAKEN_OVER))
            case messages.Bye() if own:
                self.drop()

    def send_batches(self) -> None:
        capture = self.capture
        while capture and (batch := capture.spool.next_to_send()) and self._clients.send(self._owner, batch):
            capture.spool.mark_sent()

    def drop_if_abandoned(self, *, program_has_ended: bool) -> None:
        silent_s, patience_s = (
            self._clients.silent_s(self._owner),
            ABSENCE_AFTER_END_S if program_has_ended else ABSENCE_S,
        )
        has_died = self.capture and silent_s > 2 * messages.HEARTBEAT_S and self._clients.has_died(self._owner)
        if has_died or silent_s > patience_s:
            self.drop()

    def refuse(self, reason: str) -> None:
        if self.capture:
            self._clients.send(self._owner, messages.Refusal(self.capture.name, reason))
            self.drop()

    def drop(self) -> None:
        if self.capture:
            self.capture.close()
            self._finished.append(self.capture.name)
            self.capture = None

    def _start(self, client: bytes, start: messages.Start) -> None:
        # Older clients can neither ask to take over nor be seen to die, so among themselves silence decides.
        by_silence = self.owner_is_silent and all(map(self._clients.is_older, (client, self._owner)))
        if self._owner == client or self._clients.has_died(self._owner):
            self.drop()
        elif self.capture and (start.take_over or by_silence):
            self._taken_over.append(self.capture.name)
            self._clients.send(self._owner, messages.Refusal(self.capture.name, _TAKEN_OVER))
            self.drop()
        try:
            if self.capture:
                raise GlprofError(
                    _BUSY + _SILENT.format(self._clients.silent_s(self._owner)) * self.owner_is_silent + _HOW
                )
            self.capture, self._owner = self._begin(start), client
        except GlprofError as error:
            self._clients.send(client, messages.Refusal(start.recording, str(error)))
