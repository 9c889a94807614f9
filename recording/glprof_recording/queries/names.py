"""What the numbers in a table stand for: zones, labelled objects, places in the source."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np
from msgspec.structs import replace

from glprof_protocol import notes
from glprof_protocol.constants import MAX_ZONE_DEPTH
from glprof_protocol.levels.calls import Zone
from glprof_protocol.levels.gpu import Program
from glprof_protocol.levels.stacks import Stack, StackFrame, without_binding
from glprof_protocol.tables import Rows
from glprof_recording.queries.folding import folded_zones
from glprof_recording.queries.samples.debug_files import with_late_names
from glprof_recording.queries.selection import Selection


class Names:
    """A note may have been lost, so every number has a name of some kind."""

    def __init__(self, selection: Selection, *, folds: bool = False) -> None:
        """With `folds`, zones whose names hold a running number are one, and ids must go through `fold`."""
        self._reader, self._process, self._folds = selection.reader, selection.process, folds

    def fold(self, zones: Rows) -> Rows:
        distinct, places = np.unique(zones, return_inverse=True)
        ids = self._folded[0]
        return np.array([ids.get(zone, zone) for zone in distinct.tolist()], zones.dtype)[places]

    def zone_line(self, zone: int) -> list[int]:
        """The ids from the outermost zone down to this one."""
        line: list[int] = []
        while zone and len(line) < MAX_ZONE_DEPTH:
            line.append(zone)
            zone = self.zone_parent(zone)
        return line[::-1]

    def zone_parent(self, zone: int) -> int:
        note = self.zones.get(zone)
        return note.parent if note and note.parent < zone else 0

    def zone_path(self, zone: int) -> list[str]:
        return [self.zones[each].name if each in self.zones else f"zone {each}" for each in self.zone_line(zone)]

    def label(self, kind: str, share_group: int, name: int) -> str:
        return self._labels.get((kind, share_group, name), "")

    def object(self, kind: str, context: int, name: int) -> str:
        label = self.label(kind, self._share_groups.get(context, 0), name)
        return f"{kind} {name} ({label})" if label else f"{kind} {name}"

    def framebuffer(self, context: int, name: int) -> str:
        return self.object("framebuffer", context, name) if name else "default framebuffer"

    def program(self, program: int) -> str:
        note = self.programs.get(program)
        if note is None:
            return "unknown program" if program else "clears, blits and copies"
        if note.kind == "fixed-function":
            return "fixed function"
        turn = f" #{self._turns[program]}" if self._turns[program] > 1 else ""
        return f"{note.kind} {note.name}{turn}" + (f" ({note.label})" if note.label else "")

    def stack(self, stack: int) -> Stack | None:
        note = self._reader.note(Stack, self._process, stack) if stack >= 0 else None
        return note and replace(note, native=with_late_names(self._reader, note.native))

    @cached_property
    def zones(self) -> dict[int, Zone]:
        return self._folded[1]

    @cached_property
    def _folded(self) -> tuple[dict[int, int], dict[int, Zone]]:
        zones = {note.id: note for note in self._reader.notes(Zone, self._process)}
        return folded_zones(zones) if self._folds else ({}, zones)

    @cached_property
    def programs(self) -> dict[int, Program]:
        return {note.id: note for note in self._reader.notes(Program, self._process)}

    @cached_property
    def _turns(self) -> dict[int, int]:
        """Counts the programs that had one GL name: it was linked again, reused, or belongs to another context."""
        counters: dict[tuple[str, int], Iterator[int]] = defaultdict(lambda: itertools.count(1))
        return {id_: next(counters[note.kind, note.name]) for id_, note in sorted(self.programs.items())}

    @cached_property
    def _labels(self) -> dict[tuple[str, int, int], str]:
        labels = self._reader.notes(notes.Label, self._process)
        return {(note.kind, note.share_group, note.name): note.text for note in labels}

    @cached_property
    def _share_groups(self) -> dict[int, int]:
        return {note.id: note.share_group for note in self._reader.notes(notes.Context, self._process)}


def describe_stack_frame(place: StackFrame) -> str:
    module = PurePosixPath(place.module).name
    if place.file:
        line = f":{place.line}" if place.line else ""
        return f"{place.function or module} ({PurePosixPath(place.file).name}{line})"
    return f"{place.function} ({module})" if place.function else f"{module}+{place.offset:#x}"


def stack_frames(stack: Stack) -> list[StackFrame]:
    """From the caller outwards. In a Python program, the native stack shows only the interpreter."""
    return [*stack.python, *stack.native]


def caller(stack: Stack) -> StackFrame | None:
    """The innermost place that is the program's own, and not PyOpenGL's."""
    return next(iter(without_binding(stack_frames(stack))), None)
