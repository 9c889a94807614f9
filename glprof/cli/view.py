import os
from pathlib import Path
from typing import Annotated

import typer

from glprof.cli._viewer import require_viewer
from glprof_protocol.address import Address
from glprof_recording.storage import schema
from glprof_recording.storage.reader import Reader


def view(
    target: Annotated[
        str | None, typer.Argument(metavar="[HOST[:PORT] | FILE]", help="An agent to watch, or a recording to open.")
    ] = None,
) -> None:
    """Open the viewer. With no argument, at its connect page."""
    path = Path(target) if target is not None and _is_file(target) else None
    address = Address.parse(target) if target is not None and path is None else None
    if path:
        Reader(path).close()  # A file that cannot be read is said here, and opens no window.
    require_viewer()
    from glprof_viewer.application import run

    if path:
        raise typer.Exit(run(lambda window: window.source.open(path)))
    if address:
        raise typer.Exit(run(lambda window: window.connect_page.connect_to(str(address))))
    raise typer.Exit(run(lambda window: None))


def _is_file(target: str) -> bool:
    looks_like_path = "/" in target.rstrip("/") and "://" not in target
    return os.path.isfile(target) or target.endswith(schema.SUFFIX) or looks_like_path  # noqa: PTH113  Never raises.
