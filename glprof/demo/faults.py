"""The planted faults: four hitches that come round in a cycle, and one shader that is costly in every frame.

GL is imported inside the functions, so that the table can be read on a host without it.
"""

from __future__ import annotations

import secrets
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from glprof.demo.skybox import Skybox

CYCLE_FRAMES = 240
_GRID_CELLS = 360
# The label of the program that takes most of the GPU's time. See `clouds` in shaders/planet.frag.
COSTLY_PROGRAM = "planet"


def compile_shader_mid_frame(_skybox: Skybox) -> None:
    """Build an effect when it is first wanted, instead of at load time."""
    from OpenGL import GL

    from glprof.demo.program import attach_shader, read_source, require_linked

    # A new constant, not just a new comment, so that no shader cache knows the source.
    source = read_source("aurora.frag").replace("SEED", f"{secrets.randbelow(10**7)}e-6")
    program = GL.glCreateProgram()
    attach_shader(program, GL.GL_VERTEX_SHADER, read_source("quad.vert"))
    attach_shader(program, GL.GL_FRAGMENT_SHADER, source)
    GL.glLinkProgram(program)
    require_linked(program)
    GL.glDeleteProgram(program)


def upload_whole_skybox(skybox: Skybox) -> None:
    """Send six big faces in one frame, instead of streaming them."""
    from OpenGL import GL

    GL.glBindTexture(GL.GL_TEXTURE_CUBE_MAP, skybox.texture)
    for face in skybox.faces:
        GL.glTexSubImage2D(face, 0, 0, 0, skybox.size_px, skybox.size_px, GL.GL_RGBA, GL.GL_FLOAT, skybox.pixels)


def read_back_skybox(skybox: Skybox) -> None:
    """Wait for pixels to reach the CPU, instead of reading them into a pixel buffer."""
    from OpenGL import GL

    GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, skybox.framebuffer)
    for face in skybox.faces:
        GL.glFramebufferTexture2D(GL.GL_READ_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, face, skybox.texture, 0)
        GL.glReadPixels(0, 0, skybox.size_px, skybox.size_px, GL.GL_RGBA, GL.GL_FLOAT, skybox.pixels)
    GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, 0)


def find_path(_skybox: Skybox) -> None:
    """Search a whole grid in one frame, instead of a part of it in each. No GL call shows this; only samples do."""
    steps, frontier = {(0, 0): 0}, deque([(0, 0)])
    while frontier:
        x, y = here = frontier.popleft()
        for there in ((x + 1, y), (x, y + 1), (x - 1, y), (x, y - 1)):
            if there not in steps and 0 <= min(there) <= max(there) < _GRID_CELLS:
                steps[there] = steps[here] + 1
                frontier.append(there)


class Fault(NamedTuple):
    frame: int  # within the cycle, from 0
    cause: str
    function: str  # the GL function to blame, if any
    name: str  # on the HUD, and of the debug group around it
    run: Callable[[Skybox], None]


FAULTS = (
    Fault(30, "application", "", "path search", find_path),
    Fault(60, "shader-compile", "glLinkProgram", "shader compile", compile_shader_mid_frame),
    Fault(120, "upload", "glTexSubImage2D", "texture upload", upload_whole_skybox),
    Fault(180, "sync", "glReadPixels", "readback", read_back_skybox),
)


def due(frame: int) -> Fault | None:
    return next((fault for fault in FAULTS if fault.frame == frame % CYCLE_FRAMES), None)


def latest(frame: int) -> Fault | None:
    """The last fault at or before this frame."""
    begun = [fault for fault in FAULTS if fault.frame <= frame]
    return min(begun, key=lambda fault: (frame - fault.frame) % CYCLE_FRAMES, default=None)
