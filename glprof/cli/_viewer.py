"""Loads the viewer, which is an extra."""

import importlib

from glprof_protocol.errors import GlprofError


def require_viewer() -> None:
    try:
        importlib.import_module("glprof_viewer.application")
    except ModuleNotFoundError as error:
        raise GlprofError(f"This needs the viewer ({error}). Install it with: pip install 'glprof[viewer]'") from None
    except ImportError as error:
        raise GlprofError(f"Qt cannot be loaded: {error}. Install the system package that has that library.") from None
