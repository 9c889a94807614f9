"""An experiment's findings in words and as JSON, for the command line and the viewer alike."""

import re
from typing import Any, Literal

from glprof_protocol import units
from glprof_protocol.errors import GlprofError
from glprof_protocol.experiments import Effect, ProgramCost, Result

_BOUNDS = {
    "vertex": "is bound by vertex work",
    "fragment": "is bound by fragment shading",
    "fill": "is bound by fill",
    "unclear": "has no part that clearly costs most",
}
_CHANGES = {"slower": "is slower", "faster": "is faster", "same": "makes no difference that could be measured"}


def parse_program(text: str) -> int | Literal["all"]:
    if text.strip().lower() == "all":
        return "all"
    if not re.fullmatch(r"\s*[0-9]{1,10}\s*", text):
        raise GlprofError(f"{text!r} is not a program. Give its number, as the report shows it, or all.")
    return int(text)


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def method(result: Result) -> str:
    rounds = units.plural(result.rounds, "round")
    return f"Differences in {result.basis}, over {rounds}. Unchanged, it is {units.duration(result.base_ns)}."


def verdict(finding: ProgramCost) -> str:
    label = f" ({printable(finding.label)})" if finding.label else ""
    name = "All drawing together" if finding.program is None else f"Program {finding.program}{label}"
    if finding.edit:
        return f"{name}: the edited shader {_CHANGES[finding.edit.change]}."
    return f"{name} {_BOUNDS[finding.bound]}."


def parts(finding: ProgramCost) -> list[tuple[str, Effect]]:
    """Those that were measured."""
    candidates = (
        ("All its draws", finding.total),
        ("Vertex work", finding.vertex),
        ("Fragment shading", finding.fragment),
        ("Fill", finding.fill),
        ("Shading and fill", None if finding.fragment else finding.pixel),
        ("Saved by discarding", finding.rasterising),
        ("Edited less original", finding.edit),
    )
    return [(title, effect) for title, effect in candidates if effect]


def interval(effect: Effect) -> str:
    return (
        units.ABSENT
        if effect.low_ns is None
        else f"{units.duration(effect.low_ns)} to {units.duration(effect.high_ns)}"
    )


def as_json(result: Result) -> dict[str, Any]:
    programs = []
    for finding in result.findings:
        effects = {name: getattr(finding, name) for name in ("total", "vertex", "fragment", "fill", "pixel", "edit")}
        programs.append(
            {"id": finding.program, "label": finding.label or None}
            | {f"{name}_ns": effect.ns if effect else None for name, effect in effects.items()}
            | {"bound": finding.bound, "edit": finding.edit.change if finding.edit else None}
            | {"intervals_ns": {name: _bounds(effect) for name, effect in effects.items()}, "remarks": finding.remarks}
        )
    return {"programs": programs, "basis": result.basis, "rounds": result.rounds, "warnings": result.warnings}


def _bounds(effect: Effect | None) -> list[int | None] | None:
    return None if effect is None or effect.low_ns is None else [effect.low_ns, effect.high_ns]
