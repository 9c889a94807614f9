"""The gather levels that a recording can ask for, and all the tables and kinds of note that they declare."""

import importlib
import pkgutil
import re
from collections.abc import Iterable

from glprof_protocol import levels, notes
from glprof_protocol.errors import GlprofError
from glprof_protocol.experiments import SavedResult
from glprof_protocol.levels import Level
from glprof_protocol.levels.frames import ALWAYS

_MODULES = [
    importlib.import_module(f"{levels.__name__}.{found.name}") for found in pkgutil.iter_modules(levels.__path__)
]
_ALL: list[Level] = sorted((level for module in _MODULES for level in module.LEVELS), key=lambda level: level.order)

LEVELS = {level.name: level for level in _ALL if level is not ALWAYS}
TABLES = {table.name: table for level in _ALL for table in level.tables}
NOTE_TYPES = {notes.kind_of(note_type): note_type for level in _ALL for note_type in level.note_types}
NOTE_TYPES[notes.kind_of(SavedResult)] = SavedResult
DEFAULT = ("calls", "gpu", "samples")
DEFAULT_IF_HARMLESS = ("samples",)
NOTHING_MORE = ALWAYS.name


def parse(text: str) -> tuple[str, ...]:
    names = [name for name in re.split(r"[\s,]+", text.lower()) if name]
    if not names:
        raise GlprofError(f"The list of what to gather is empty. For frame times alone, write {NOTHING_MORE}.")
    return check(names)


def check(names: Iterable[str]) -> tuple[str, ...]:
    """The names in their usual order, without repeats, and with the levels that they need."""
    wanted = set(names) - {NOTHING_MORE}
    if unknown := sorted(wanted - LEVELS.keys()):
        raise GlprofError(f"Cannot gather {unknown[0]!r}. Choose from {', '.join([NOTHING_MORE, *LEVELS])}.")
    wanted |= {needed for name in wanted for needed in LEVELS[name].needs}
    return tuple(name for name in LEVELS if name in wanted)


def table_names(names: Iterable[str]) -> set[str]:
    """The tables that a recording of these levels holds."""
    return {table.name for level in (ALWAYS, *(LEVELS[name] for name in names)) for table in level.tables}
