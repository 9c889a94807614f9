import json
from pathlib import Path
from typing import Annotated

import typer

from glprof.cli import _selection, _symbols, _terminal
from glprof_protocol.errors import GlprofError
from glprof_recording.queries.calls.overhead import LeaveOut
from glprof_recording.report.contents import Report, as_json, build_report
from glprof_recording.report.sections import report_sections


def report(
    file: _selection.File,
    frames: _selection.Frames = None,
    process: _selection.Process = None,
    surface: _selection.Surface = None,
    thread: _selection.Thread = None,
    context: _selection.Context = None,
    symbols: _symbols.Folders = None,
    leave_out: Annotated[
        LeaveOut | None, typer.Option(help="Leave such calls out of the function table. Needs sched gathered.")
    ] = None,
    without_probe: Annotated[
        bool, typer.Option("--without-probe", help="Take the probe's own cost off frame and function times.")
    ] = False,
    wants_json: _selection.Json = False,
    html: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write one web page that needs no other file.")
    ] = None,
) -> None:
    """Say where a recording's time went, and why its slow frames were slow."""
    if wants_json and html:
        raise GlprofError("Choose one of --json and --html.")
    selection = _selection.choose(file, frames, process=process, surface=surface, thread=thread, context=context)
    _symbols.use(selection, symbols)
    found = build_report(selection, leave_out=leave_out, without_probe=without_probe)
    if html:
        from glprof_recording.export.page import write_page  # Jinja2 takes a while to load.

        write_page(found, html)
    elif wants_json:
        print(json.dumps(as_json(found), indent=2))
    else:
        _print_tables(found)


def _print_tables(found: Report) -> None:
    console = _terminal.open_console()
    for section in report_sections(found):
        console.print(section.title, style="bold")
        if section.rows:
            _terminal.print_table(console, section.columns, section.rows)
        for sentence in section.sentences:
            console.print(_terminal.printable(sentence))
        console.print()
