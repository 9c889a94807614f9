import json
import math
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from glprof.cli import _selection, _terminal
from glprof_protocol import units
from glprof_protocol.errors import GlprofError
from glprof_recording.comparison import wording
from glprof_recording.comparison.changes import Change
from glprof_recording.comparison.compare import Comparison, as_json, compare_selections
from glprof_recording.comparison.environment import TITLES
from glprof_recording.comparison.verdict import MIN_FRAMES, SMALLEST_CHANGE_PERCENT, Verdict
from glprof_recording.queries.selection import Selection

REGRESSION_STATUS = 1

_LISTED_CHANGES = 10
_LISTED_FRAMES = 5
_WIDE_COLUMNS = 100


def compare(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="A recording.", show_default=False)],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="Another, or the same one.", show_default=False)],
    before_frames: Annotated[str | None, typer.Option(metavar="A-B", help="Only these frames of BEFORE.")] = None,
    after_frames: Annotated[str | None, typer.Option(metavar="A-B", help="Only these frames of AFTER.")] = None,
    fail_above: Annotated[
        str | None, typer.Option(metavar="PERCENT", help="Exit with 1 if frames are surely slower by more than this.")
    ] = None,
    process: _selection.Process = None,
    surface: _selection.Surface = None,
    thread: _selection.Thread = None,
    wants_json: _selection.Json = False,
) -> None:
    """Say whether frames got slower, and which functions, zones and programs explain it."""
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Or `| head` would end it with the status of a regression.
    limit_percent = None if fail_above is None else _parse_percent(fail_above)
    scope = {"process": process, "surface": surface, "thread": thread}
    old, new = _choose(before, before_frames, scope), _choose(after, after_frames, scope)
    # Whatever fails the gate must not read as the same.
    smallest_percent = min(SMALLEST_CHANGE_PERCENT, math.inf if limit_percent is None else limit_percent)
    comparison = compare_selections(old, new, smallest_percent=smallest_percent)
    if limit_percent is not None and comparison.verdict.interval_percent is None:
        raise GlprofError(
            f"--fail-above needs {MIN_FRAMES} frames on each side, and there are {comparison.before.frames.count:,} "
            f"and {comparison.after.frames.count:,} to compare. Record more."
        )
    if wants_json:
        print(json.dumps(as_json(comparison), indent=2))
    else:
        _print_tables(_terminal.open_console(), comparison, limit_percent)
    if limit_percent is not None and comparison.verdict.is_above(limit_percent):
        raise typer.Exit(REGRESSION_STATUS)


def _choose(file: Path, frames: str | None, scope: dict[str, str | None]) -> Selection:
    try:
        return _selection.choose(file, frames, **scope)
    except GlprofError as error:
        # There are two files, so the message must say which.
        raise GlprofError(str(error) if str(file.expanduser()) in str(error) else f"{file}: {error}") from None


def _parse_percent(text: str) -> float:
    try:
        percent = float(text.strip().removesuffix("%"))
    except ValueError:
        percent = math.nan
    if not 0 <= percent < math.inf:
        raise GlprofError(f"--fail-above takes a percentage of 0 or more, such as 5 or 2.5, not {text!r}.")
    return percent


def _print_tables(console: Console, comparison: Comparison, limit_percent: float | None) -> None:
    console.print(wording.headline(comparison), style="bold")
    if limit_percent is not None:
        console.print(_gate_sentence(comparison.verdict, limit_percent))
    for sentence in comparison.warnings:
        console.print(_terminal.printable(sentence), style="yellow")

    old, new = wording.frame_figures(comparison.before), wording.frame_figures(comparison.after)
    _print_table(console, ["", *old], [["Before", *old.values()], ["After", *new.values()]])
    for sentence in comparison.remarks:
        console.print(sentence, style="dim")
    rows = [
        [TITLES[each.name], each.before or "not known", each.after or "not known"] for each in comparison.environment
    ]
    _print_table(console, ["What differs", "Before", "After"], rows, words=("Before", "After"))

    _print_changes(console, comparison, "functions", "Function", wording.with_outside_gl(comparison))
    _print_changes(console, comparison, "zones", "Zone (own time)", comparison.zones)
    _print_changes(console, comparison, "programs", "Program (GPU time)", comparison.programs)
    rows = [
        [
            wording.arrow(str(pair.before_frame), str(pair.after_frame)),
            wording.signed_duration(pair.after_ns - pair.before_ns),
            *map(units.duration, (pair.before_ns, pair.after_ns)),
        ]
        for pair in (comparison.changed_frames or [])[:_LISTED_FRAMES]
    ]
    _print_table(console, ["Frame against frame", "Change", "Before", "After"], rows)


def _gate_sentence(verdict: Verdict, limit_percent: float) -> str:
    if verdict.is_above(limit_percent):
        return f"Failed: the whole interval is above {limit_percent:g}%."
    if verdict.interval_percent and verdict.interval_percent[1] > limit_percent:
        return (
            f"Passed, but the interval reaches above {limit_percent:g}%. Longer runs or a quieter machine would tell."
        )
    return f"Passed: the whole interval is within {limit_percent:g}%."


def _print_changes(console: Console, comparison: Comparison, kind: str, title: str, changes: list[Change]) -> None:
    listed = changes[:_LISTED_CHANGES]
    columns = {
        title: [change.name for change in listed],
        "Change": [wording.signed_duration(change.change_ns) for change in listed],
        "Share": [units.percent(wording.share(comparison, change)) for change in listed],
        "GPU change": [wording.signed_duration(change.gpu_change_ns) for change in listed],
        "A frame": [wording.counts(change) for change in listed],
        "Each": [wording.times_each(change) for change in listed if console.width >= _WIDE_COLUMNS],
        "Why": [change.reason(*wording.WORDS[kind]) for change in listed],
    }
    columns = {name: cells for name, cells in columns.items() if name == title or set(cells) - {units.ABSENT}}
    _print_table(console, list(columns), list(zip(*columns.values(), strict=True)), words=("Why",))
    if rest := changes[_LISTED_CHANGES:]:
        rest_ns = wording.signed_duration(sum(change.change_ns or 0 for change in rest))
        console.print(f"{len(rest):,} more, {rest_ns} together. --json lists them.", style="dim")


def _print_table(
    console: Console, columns: list[str], rows: Sequence[Sequence[str]], words: tuple[str, ...] = ()
) -> None:
    """The first column and those in `words` hold text, and the others figures."""
    if not rows:
        return
    table = Table(box=None, pad_edge=False, header_style="dim")
    for column in columns:
        is_text = column in (columns[0], *words)
        table.add_column(column, justify="left" if is_text else "right", no_wrap=not is_text, overflow="fold")
    for row in rows:
        table.add_row(*(Text(_terminal.printable(cell)) for cell in row))
    console.print()
    console.print(table)
