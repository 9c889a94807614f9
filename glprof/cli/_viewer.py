"""Loads the viewer, which is an extra."""

import importlib

from glprof_protocol.errors import GlprofError
from glprof_viewer.system_libraries import install_advice


def require_viewer() -> None:
    try:
        importlib.import_module("glprof_viewer.application")
    except ModuleNotFoundError as error:
        raise GlprofError(f"This needs the viewer ({error}). Install it with: pip install 'glprof[viewer]'") from None
    except ImportError as error:
        raise GlprofError(install_advice(str(error))) from None
