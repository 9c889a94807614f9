"""Fails if a file of the probe includes one from a higher layer, or if files include each other in a circle."""

import graphlib
import re
import sys

from declarations import LAYERS, SOURCES


def problems() -> list[str]:
    found: list[str] = []
    uses: dict[str, set[str]] = {}
    for path in sorted(SOURCES.rglob("*.[ch]")):
        module = str(path.relative_to(SOURCES).with_suffix(""))
        used = set(re.findall(r'^#include "(.+/.+)\.h"', path.read_text(), re.MULTILINE)) - {module}
        uses.setdefault(module, set()).update(used)
        found += [
            f"{path} includes {other}.h, from a higher layer." for other in used if _height(other) > _height(module)
        ]
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        found.append(f"These include each other in a circle: {', '.join(error.args[1])}.")
    return found


def _height(module: str) -> int:
    return LAYERS.index(module.partition("/")[0])


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or None)
