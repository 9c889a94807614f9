"""Reads the .toml file that may lie beside a C file of the probe, and says what that file needs.

[level.NAME]    A gather level, which gets the bit GATHER_NAME.
    sees        Any of "every_call", "around_draws" and "each_draw". Every level gets the hooks.

[event.NAME]    A kind of event, EVENT_NAME. The agent makes rows of the table with that name from it.
    values      Value "x" is at index NAME_X. `end` becomes the column `duration_ns`, and `x_ticks` becomes `x_ns`.
    lost_as     What a lost one counts as, if not "events".
    open_slots  How many may be open at once.

[[hook]]        C that runs around the real function, outside the time measured, and only for the program's own calls.
    functions   A pattern for the name, with or without a vendor's suffix.
    before      May use the parameters and `call`. {a|b|0} is the first of those that the function has.
    after       May also read and replace `result`.
    flags       "always": runs while nothing is recorded too. "ends_frame". "polls": notices Record and Stop in a
                program that has stopped ending frames. "rare": runs only while `call_rare_demands` is above 0, in a
                wrapper of its own, and so adds nothing to other recordings.
    light       True for the calls that come between draws by the thousand. The hook keeps errno itself, and lets the
                thread go on repeating draws (gl/draw.h). A wrapper with only such hooks has the fast path inline.

Hooks of lower layers run nearer to the real function. They may call what the header of the same name declares.
"""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SOURCES = Path(__file__).parent.parent / "src"
# From the bottom. A file includes only from its own layer and those below.
LAYERS = ("base", "shm", "loader", "core", "gl", "collectors", "experiments", "intercept", "attach", "api")


@dataclass
class Declarations:
    levels: dict[str, dict[str, Any]] = field(default_factory=dict)
    events: dict[str, dict[str, Any]] = field(default_factory=dict)
    hooks: list[dict[str, Any]] = field(default_factory=list)
    headers: list[str] = field(default_factory=list)


def read_declarations() -> Declarations:
    found = Declarations()
    for path in (path for layer in LAYERS for path in sorted((SOURCES / layer).rglob("*.toml"))):
        declared = tomllib.loads(path.read_text())
        found.levels |= declared.get("level", {})
        found.events |= declared.get("event", {})
        found.hooks += declared.get("hook", [])
        if "hook" in declared:
            found.headers.append(str(path.relative_to(SOURCES).with_suffix(".h")))
    return found
