import sys
from collections.abc import Iterable
from typing import Annotated

import msgspec
import numpy as np
import typer

from glprof.cli import _choosing
from glprof_protocol import units
from glprof_protocol.errors import GlprofError
from glprof_protocol.tables import Rows
from glprof_recording.queries.calls import CallList
from glprof_recording.queries.functions import find_function, function_names
from glprof_recording.queries.target import gathered


def calls(
    file: _choosing.File,
    frames: _choosing.Frames = None,
    function: Annotated[str | None, typer.Option(metavar="NAME", help="Only the calls of this function.")] = None,
    nth: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Only a function's Nth call in the recording, from 1.")
    ] = None,
    slowest: Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the N slowest, slowest first.")] = None,
    process: _choosing.Process = None,
    surface: _choosing.Surface = None,
    thread: _choosing.Thread = None,
    context: _choosing.Context = None,
    wants_json: _choosing.Json = False,
) -> None:
    """List a recording's single GL calls."""
    selection = _choosing.choose(file, frames, process=process, surface=surface, thread=thread, context=context)
    if not gathered(selection, "calls"):
        raise GlprofError(f"{file} holds no single calls. Record again with --gather calls.")
    listing = CallList(selection, None if function is None else find_function(selection.reader, function))
    parts: Iterable[Rows] = listing
    if nth is not None:
        found = listing.nth(nth)
        parts = [found.take(np.argsort(-found["duration_ns"], kind="stable")[:slowest]) if slowest else found]
    elif slowest is not None:
        parts = [listing.slowest(slowest)]
    (_print_json if wants_json else _print_table)(parts, function_names(selection.reader))


def _print_json(parts: Iterable[Rows], names: list[str]) -> None:
    separator = b"["
    for part in filter(len, parts):
        rows = part[["frame", "function", "nth", "thread", "start_ns", "duration_ns"]].tolist()
        listed = [
            {"frame": None if frame < 0 else frame, "function": names[function], "nth": nth, "thread": thread}
            | {"start_ns": start_ns, "duration_ns": duration_ns}
            for frame, function, nth, thread, start_ns, duration_ns in rows
        ]
        sys.stdout.buffer.write(separator + msgspec.json.encode(listed)[1:-1])
        separator = b","
    sys.stdout.buffer.write(b"[]\n" if separator == b"[" else b"]\n")


def _print_table(parts: Iterable[Rows], names: list[str]) -> None:
    print(f"{'Frame':>7} {'Start (ms)':>14} {'Duration':>9} {'Thread':>8} {'Nth':>10}  Function")
    for part in parts:
        rows = part[["frame", "function", "nth", "thread", "start_ns", "duration_ns"]].tolist()
        for frame, function, nth, thread, start_ns, duration_ns in rows:
            shown = units.ABSENT if frame < 0 else frame
            times = f"{start_ns / 1e6:14.6f} {units.duration(duration_ns):>9}"
            print(f"{shown:>7} {times} {thread:8} {nth:10}  {names[function]}")
