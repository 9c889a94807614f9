"""Writes the probe's wrappers, its table of functions and the layout of the shared memory into the folder given."""

import hashlib
import json
import re
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import c_layout
import jinja2
from declarations import read_declarations
from registry import Command, read_commands, read_constants

HERE = Path(__file__).parent
PLAIN_FILES = 3
_VENDOR_SUFFIX = "(ARB|EXT|KHR|OES|NV|AMD|ATI|APPLE|ANGLE|IMG|QCOM|MESA|OVR|SGIS?|SGIX|IBM|INTEL|NOK|OML)?"


@dataclass(frozen=True)
class Function:
    command: Command
    kind: str
    before: list[str]
    after: list[str]
    flags: list[str]
    is_light: bool
    rare: "Function | None"  # The same with its rare hooks too, if it has any.


def describe(command: Command, kinds: dict[str, str], hooks: list[dict[str, Any]]) -> Function:
    kind = next(kind for kind, pattern in kinds.items() if _matches(pattern, command.name))
    matched = [hook for hook in hooks if _matches(hook["functions"], command.name)]
    usual = [hook for hook in matched if "rare" not in hook.get("flags", [])]
    return _with_hooks(command, kind, usual, _with_hooks(command, kind, matched, None) if usual != matched else None)


def _with_hooks(command: Command, kind: str, matched: list[dict[str, Any]], rare: Function | None) -> Function:
    def statements(when: str, order: int) -> list[str]:
        chosen = [(_with_arguments(hook[when], command), hook) for hook in matched[::order] if when in hook]
        return [text if hook.get("light") else f"KEEPING_ERRNO({text})" for text, hook in chosen]

    flags = sorted({f"FUNCTION_{flag.upper()}" for hook in matched for flag in ["hooked", *hook.get("flags", [])]})
    is_light = all(hook.get("light") for hook in matched)
    return Function(command, kind, statements("before", -1), statements("after", 1), flags, is_light, rare)


def _matches(pattern: str, name: str) -> bool:
    return re.fullmatch(f"(?:{pattern}){_VENDOR_SUFFIX}", name, re.VERBOSE) is not None


def _with_arguments(statement: str, command: Command) -> str:
    """Turns {a|b|0} into the first of those that is a parameter or a constant."""

    def choose(match: re.Match[str]) -> str:
        for option in match[1].split("|"):
            if option in command.parameters or not option[0].islower():
                return option
        raise SystemExit(f"{command.name} has no parameter {match[0]}")

    return re.sub(r"\{([\w|-]+)\}", choose, statement)


def _with_open_slots(events: dict[str, dict[str, Any]], constants: dict[str, int]) -> list[dict[str, Any]]:
    placed, first_open_slot = [], 0
    for name, event in events.items():
        open_slots = constants.get(slots := event.get("open_slots", 0), slots)
        placed.append(
            {"name": name, "lost_as": "events"} | event | {"open_slots": open_slots, "first_open_slot": first_open_slot}
        )
        first_open_slot += open_slots
    return placed


def main(folder: Path) -> None:
    kinds = tomllib.loads((HERE / "kinds.toml").read_text())
    declared, constants = read_declarations(), c_layout.constants()
    hooks = declared.hooks
    functions = [describe(command, kinds, hooks) for command in read_commands()]
    for hook in hooks:
        if not any(_matches(hook["functions"], function.command.name) for function in functions):
            raise SystemExit(f"No function matches {hook['functions']}")
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE / "templates"),
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )

    def write(name: str, template: str, **values: object) -> None:
        (folder / name).write_text(templates.get_template(f"{template}.j2").render(values))

    events = _with_open_slots(declared.events, constants)
    description = {
        "fingerprint": c_layout.FINGERPRINT,
        "functions": {function.command.name: function.kind for function in functions},
        "levels": list(declared.levels),
        "events": events,
    }
    layout_id = int.from_bytes(hashlib.sha256(json.dumps(description).encode()).digest()[:8])
    write(
        "layout.h",
        "layout.h",
        layout_id=layout_id,
        constants=constants,
        structures=c_layout.structures(),
        levels=declared.levels,
        events=events,
    )
    write("functions.h", "functions.h", functions=functions, kinds=kinds, constants=read_constants())
    write(
        "functions.c",
        "functions.c",
        functions=functions,
        description=json.dumps(json.dumps(description | {"layout_id": layout_id})),
    )
    hooked = [function for function in functions if function.before or function.after or function.rare]
    plain = [function for function in functions if not (function.before or function.after or function.rare)]
    write("wrappers_hooked.c", "wrappers.c", functions=hooked, headers=declared.headers)
    for number in range(PLAIN_FILES):
        write(f"wrappers_{number}.c", "wrappers.c", functions=plain[number::PLAIN_FILES], headers=[])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
