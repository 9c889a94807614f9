"""File ▸ Export: the selected frames in every format that `glprof export` and `report --html` write."""

from functools import partial
from pathlib import Path

from glprof_recording.export.formats import FORMATS, Format
from glprof_viewer.shell.files import ask_for_path
from glprof_viewer.workspace import Workspace


def install(workspace: Workspace) -> None:
    query = workspace.query("Exporting")

    def export(kind: Format, path: Path) -> None:
        if selection := workspace.selection:
            query.run(
                lambda: kind.write(selection, path, float),
                lambda _: workspace.notify(f"Wrote {path}."),
                workspace.notify,
            )

    def ask(kind: Format) -> None:
        if workspace.selection is None:
            workspace.notify("Open or make a recording first.")
            return
        name = workspace.selection.reader.path.stem + kind.ending
        ask_for_path(workspace.window, f"Export {kind.title}", "", partial(export, kind), save_as=name)

    for kind in FORMATS.values():
        workspace.add_action("Export", f"{kind.title[0].upper()}{kind.title[1:]}…", partial(ask, kind))
