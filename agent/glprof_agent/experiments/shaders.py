"""Writes the constant-colour stand-in for a fragment shader, and finds what a shader writes to."""

import re

from glprof_protocol.levels.gpu import Program

_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_VERSION = re.compile(r"^[ \t]*#[ \t]*version[^\n]*", re.MULTILINE)
_EXTENSION = re.compile(r"^[ \t]*#[ \t]*extension[ \t]+(\w+)", re.MULTILINE)
_CONSTANT = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+(\d+)[ \t\r]*$", re.MULTILINE)
_OUTPUT = re.compile(
    r"(?P<layout>layout\s*\([^(){};]{0,200}\)\s*)?\bout\s+(?:\w+\s+)?(?P<type>[iu]?vec[234]|float|u?int)\s+(?P<name>\w+)\s*"
    r"(?:\[\s*(?P<length>\w+)\s*\])?\s*;"
)
_FRAG_DATA = re.compile(r"\bgl_FragData\s*\[\s*(\d)\s*\]")


def fragment_source(program: Program) -> str:
    return "\n".join(shader.source for shader in program.shaders if shader.stage == "fragment")


def why_not_replaceable(program: Program) -> str | None:
    if program.kind == "fixed-function":
        return "fixed-function drawing has no shader"
    if program.kind == "pipeline":
        return "it is a pipeline of separate programs"
    if not {"vertex", "fragment"} & {shader.stage for shader in program.shaders} or not fragment_source(program):
        return "its source is not known, as it came from a binary, or was linked before glprof attached"
    if any(re.search(r"\bsubroutine\s+uniform\b", _COMMENT.sub(" ", shader.source)) for shader in program.shaders):
        return "binding another program would reset its subroutines"
    return None


def output_names(source: str) -> list[str]:
    return list(dict.fromkeys(output["name"] for output in _OUTPUT.finditer(_COMMENT.sub(" ", source))))


def constant_colour(source: str) -> str:
    """A shader of the same language and outputs that does no work."""
    code = _COMMENT.sub(" ", source)
    lines = _VERSION.findall(code)[:1]
    lines += [f"#extension {name} : enable" for name in dict.fromkeys(_EXTENSION.findall(code))]
    constants = dict(_CONSTANT.findall(code))
    lines += [f"#define {name} {value}" for name, value in constants.items()]
    lines += ["#ifdef GL_ES", "precision mediump float;", "#endif"]
    version = int(found[0]) if (found := re.search(r"\d+", "".join(_VERSION.findall(code)[:1]))) else 100
    outputs = {output["name"]: output for output in _OUTPUT.finditer(code)} if version >= 130 else {}
    writes = []
    for name, output in outputs.items():
        length = output["length"]
        lines.append(f"{output['layout'] or ''}out {output['type']} {name}{f'[{length}]' if length else ''};")
        count = int(constants.get(length) or (length if length and length.isdigit() else 1))
        targets = [f"{name}[{index}]" for index in range(min(count, 8))] if length else [name]
        writes += [f"{target} = {output['type']}(vec4(1.0, 0.0, 1.0, 1.0));" for target in targets]
    if not outputs and (data := sorted(set(_FRAG_DATA.findall(code)))):
        writes = [f"gl_FragData[{index}] = vec4(1.0, 0.0, 1.0, 1.0);" for index in data]
    elif not outputs and "gl_FragColor" in code:
        writes = ["gl_FragColor = vec4(1.0, 0.0, 1.0, 1.0);"]
    return "\n".join([*lines, "void main() {", *writes, "}", ""])
