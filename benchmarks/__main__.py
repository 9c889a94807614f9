"""python -m benchmarks [NAME…]: each module here with a `main` is one benchmark."""

import importlib
import os
import pkgutil
import sys
import tempfile
from pathlib import Path

from tests import support

names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name[0] != "_"]
if unknown := set(sys.argv[1:]) - set(names):
    sys.exit(f"There is no benchmark {unknown.pop()}. Choose from {', '.join(names)}.")

server, display = support.start_xvfb()
try:
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(DISPLAY=display, HOME=home, QT_QPA_PLATFORM="xcb", SDL_AUDIODRIVER="dummy")
        os.environ.update({f"XDG_{kind}_HOME": f"{home}/{kind}" for kind in ("CONFIG", "DATA", "STATE", "CACHE")})
        for name in sys.argv[1:] or names:
            print(f"\n== {name}", flush=True)
            importlib.import_module(f"benchmarks.{name}").main()
finally:
    server.terminate()
