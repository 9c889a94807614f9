import os
from pathlib import Path
from typing import Annotated

import typer

from glprof.cli._viewer import require_viewer
from glprof_protocol.address import Address
from glprof_recording import schema
from glprof_recording.reader import Reader


def view(
    target: Annotated[
        str | None, typer.Argument(metavar="[HOST[:PORT] | FILE]", help="An agent to watch, or a recording to open.")
    ] = None,
) -> None:
    """Open the viewer. With no argument, at its connect page."""
    require_viewer()
    from glprof_viewer.application import run

    if target is None:
        raise typer.Exit(run(lambda window: None))
    if _is_file(target):
        path = Path(os.path.expanduser(target))  # noqa: PTH111  Unlike pathlib's, it leaves an unknown ~name alone.
        Reader(path).close()
        raise typer.Exit(run(lambda window: window.source.open(path)))
    address = Address.parse(target)
    raise typer.Exit(run(lambda window: window.connect_page.connect_to(str(address))))


def _is_file(target: str) -> bool:
    looks_like_path = "/" in target.rstrip("/") and "://" not in target
    return os.path.isfile(target) or target.endswith(schema.SUFFIX) or looks_like_path  # noqa: PTH113  Never raises.
