"""The notes that say who is who. A recording or a viewer that comes late is given them all."""

from typing import TypeVar

from msgspec.structs import replace

from glprof_protocol import gather, notes

N = TypeVar("N", bound=notes.Note)

# For each kind and process. A program may make threads and labels without end. The latest to have gone are kept too,
# since their last rows may still be on the way.
MAX_LIVING, _MAX_GONE = 1 << 17, 1 << 10
_MAX_WARNINGS = 64
# A watcher sees only frames.
_FOR_WATCHERS = (notes.Process, notes.Thread, notes.Context, notes.Surface, notes.WarningNote)


class NoteCache:
    def __init__(self) -> None:
        self._pages: dict[tuple[int, type], dict[int, notes.Note]] = {}
        self._gone: dict[tuple[int, type], dict[int, None]] = {}
        self._warnings: dict[tuple[int, str], int] = {}

    def add(self, note: notes.Note) -> notes.Note | None:
        """The note as it is to be sent, or None if it says nothing new."""
        if isinstance(note, notes.Gone):
            self._retire(note)
            return None
        page = self._pages.setdefault((note.process, type(note)), {})
        gone = self._gone.setdefault((note.process, type(note)), {})
        gone.pop(note.id, None)
        if isinstance(note, notes.WarningNote):
            if len(page) >= _MAX_WARNINGS:
                return None
            note = replace(note, id=self._warnings.setdefault((note.process, note.text), len(self._warnings) + 1))
        if page.get(note.id) == note:
            return None
        if note.id in page or len(page) - len(gone) < MAX_LIVING:
            page[note.id] = note
        else:
            kind = notes.kind_of(type(note))
            text = f"The program had more than {MAX_LIVING:,} {kind}s at once. Later ones may lack their names."
            self.add(notes.WarningNote(process=note.process, text=text))
        return note

    def _retire(self, note: notes.Gone) -> None:
        key = (note.process, gather.NOTE_TYPES.get(note.kind, notes.Gone))
        if note.id in self._pages.get(key, ()):
            gone = self._gone[key]
            gone[note.id] = None
            if len(gone) > _MAX_GONE:
                del gone[oldest := next(iter(gone))]
                self._pages[key].pop(oldest, None)

    def all(self) -> list[notes.Note]:
        return [note for page in self._pages.values() for note in page.values()]

    def of(self, note_type: type[N], process: int) -> list[N]:
        return [note for note in self._pages.get((process, note_type), {}).values() if isinstance(note, note_type)]

    def forget_kind(self, note_type: type[notes.Note]) -> None:
        self._pages = {key: page for key, page in self._pages.items() if key[1] is not note_type}

    def forget(self, process: int) -> None:
        self._pages = {key: page for key, page in self._pages.items() if key[0] != process}
        self._gone = {key: gone for key, gone in self._gone.items() if key[0] != process}


def for_watchers(candidates: list[notes.Note]) -> list[notes.Note]:
    return [note for note in candidates if isinstance(note, _FOR_WATCHERS)]
