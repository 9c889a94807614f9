"""The frames that flow while nothing is recorded, kept as a scratch recording so that the same queries read them."""

from pathlib import Path

from glprof_protocol import messages, notes
from glprof_recording.storage import schema
from glprof_recording.storage.writer import Writer

# A viewer may watch for weeks, so the preview starts over at this length.
MAX_FRAMES = 1_000_000


class Preview:
    def __init__(self, folder: Path) -> None:
        self.path: Path | None = None
        self._folder = folder
        self._writer: Writer | None = None
        self._notes: dict[tuple[type[notes.Note], int, int], notes.Note] = {}
        self._identity: str | None = None
        self._files = 0
        self._frames = 0

    def add(self, live: messages.Live) -> None:
        header = next((note for note in live.notes if isinstance(note, notes.Header)), None)
        restarted = header is not None and header.identity != self._identity
        if header and restarted:
            self._identity, self._notes = header.identity, {}
        self._notes |= {(type(note), note.process, note.id): note for note in live.notes}
        if restarted or self._frames > MAX_FRAMES:
            self._start_over().add(self._notes.values(), live.chunks)
        elif self._writer:
            self._writer.add(live.notes, live.chunks)
        self._frames += sum(chunk.rows for chunk in live.chunks)

    def close(self) -> None:
        """The files stay, as a reader may have them open. The folder's owner removes them."""
        if self._writer:
            self._writer.close()

    def _start_over(self) -> Writer:
        self.close()
        self._files, self._frames = self._files + 1, 0
        self._path(self._files - 2).unlink(missing_ok=True)
        self.path = self._path(self._files)
        self._writer = Writer(self.path, durable=False)
        return self._writer

    def _path(self, number: int) -> Path:
        return self._folder / f"live-{number}{schema.SUFFIX}"
