"""The Flame graph tab."""

from glprof_viewer.panels.samples.tab import SamplesTab
from glprof_viewer.workspace import Workspace


def install(workspace: Workspace) -> None:
    workspace.add_tab(tab := SamplesTab(workspace))
    workspace.add_action("File", "Add debu&g files…", tab.ask_for_debug_files)
