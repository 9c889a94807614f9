"""Names the system package that Qt lacks. This must load without Qt."""

import ctypes
import re
from importlib.util import find_spec
from pathlib import Path

# Debian and Ubuntu name the others after the library and its version.
_PACKAGES = {"libX11": "libx11-6", "libglib-2.0": "libglib2.0-0", "libgthread-2.0": "libglib2.0-0", "libz": "zlib1g"}


def install_advice(loader_error: str) -> str:
    if not (found := re.search(r"(lib[\w.+-]+?)\.so\.(\d+): ", loader_error)):
        return f"Qt cannot be loaded: {loader_error}."
    name, version = found.groups()
    package = _PACKAGES.get(name) or f"{name.lower()}{'-' * name[-1].isdigit()}{version}"
    return f"Qt needs {name}.so.{version}. On Debian or Ubuntu: sudo apt install {package}"


def display_advice() -> str:
    """Why Qt could not open a display. Qt itself does not say which library its X11 plugin lacks."""
    spec = find_spec("PyQt6")
    for plugin in Path(spec.origin).parent.glob("Qt6/plugins/platforms/libqxcb.so") if spec and spec.origin else ():
        try:
            ctypes.CDLL(str(plugin))
        except OSError as error:
            return install_advice(str(error))
    return "Cannot open a display. Set DISPLAY. `glprof record` and `glprof report` need none."
