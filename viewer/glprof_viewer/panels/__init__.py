"""Tabs and menu actions. Each public module here has an `install(workspace)`, which the window calls once."""

import importlib
import pkgutil

from glprof_viewer.workspace import Workspace


def install_all(workspace: Workspace) -> None:
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            importlib.import_module(f"{__name__}.{module.name}").install(workspace)
