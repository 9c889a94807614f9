"""Draws a few frames offscreen, and prints where. If it cannot, it prints the cause and the fix, and exits with 1."""

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

FRAMES = 30
_SIDE_PX = 128
_VERTEX = "attribute vec2 corner; void main() { gl_Position = vec4(corner, 0.0, 1.0); }"
_FRAGMENT = "void main() { gl_FragColor = vec4(0.0, 1.0, 0.0, 1.0); }"
_INSTALL = (
    "Install the GPU's driver, or Mesa: sudo apt install libegl1 libgles2 libopengl0 libegl-mesa0 libgl1-mesa-dri"
)


class Failure(Exception):
    pass


def _displays() -> Iterator[tuple[str, Any]]:
    """The desktop's first, since its driver is the one that programs get."""
    from OpenGL import EGL

    from glprof_agent.workers.egl import headless_displays

    offscreen = "without a display"
    if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        yield "on the display", EGL.eglGetDisplay(EGL.EGL_DEFAULT_DISPLAY)
        offscreen = "without the display, which gave no context: check DISPLAY"
    yield from ((offscreen, display) for display in headless_displays())


def _make_current(display: Any, is_es: bool) -> Any:
    from OpenGL import EGL

    EGL.eglInitialize(display, None, None)
    EGL.eglBindAPI(EGL.EGL_OPENGL_ES_API if is_es else EGL.EGL_OPENGL_API)
    kind = [EGL.EGL_RENDERABLE_TYPE, EGL.EGL_OPENGL_ES2_BIT if is_es else EGL.EGL_OPENGL_BIT]
    wanted = [*kind, EGL.EGL_SURFACE_TYPE, EGL.EGL_PBUFFER_BIT, EGL.EGL_GREEN_SIZE, 8, EGL.EGL_NONE]
    configs = (EGL.EGLConfig * 1)()
    EGL.eglChooseConfig(display, wanted, configs, 1, (EGL.EGLint * 1)())
    size = [EGL.EGL_WIDTH, _SIDE_PX, EGL.EGL_HEIGHT, _SIDE_PX, EGL.EGL_NONE]
    surface = EGL.eglCreatePbufferSurface(display, configs[0], size)
    version = [EGL.EGL_CONTEXT_CLIENT_VERSION, 2, EGL.EGL_NONE]
    EGL.eglMakeCurrent(display, surface, surface, EGL.eglCreateContext(display, configs[0], None, version))
    return surface


def open_surface() -> tuple[str, Any, Any, Any]:
    """Where it draws, the display, the surface and the module with the functions."""
    try:
        importlib.import_module("OpenGL.EGL")
        from OpenGL.error import Error
    except (ImportError, AttributeError, OSError):
        raise Failure(f"The system's EGL library cannot be loaded. {_INSTALL}") from None
    with suppress(Error, ImportError):
        for where, display in _displays():
            for api in ("GL", "GLES2"):
                with suppress(Error, ImportError, AttributeError):  # The last two, for a library that is missing.
                    functions = importlib.import_module(f"OpenGL.{api}")
                    return where, display, _make_current(display, api == "GLES2"), functions
    raise Failure(f"No EGL driver gives a context. {_INSTALL}")


def use_program(gl: Any, fragment_source: str) -> int:
    """Makes three vertices fill the surface, with that fragment shader."""
    program = gl.glCreateProgram()
    for stage, source in ((gl.GL_VERTEX_SHADER, _VERTEX), (gl.GL_FRAGMENT_SHADER, fragment_source)):
        gl.glShaderSource(shader := gl.glCreateShader(stage), source)
        gl.glCompileShader(shader)
        gl.glAttachShader(program, shader)
    gl.glBindAttribLocation(program, 0, "corner")
    gl.glLinkProgram(program)
    gl.glUseProgram(program)
    gl.glBindBuffer(gl.GL_ARRAY_BUFFER, gl.glGenBuffers(1))
    gl.glBufferData(gl.GL_ARRAY_BUFFER, 24, (gl.GLfloat * 6)(-1, -1, 3, -1, -1, 3), gl.GL_STATIC_DRAW)
    gl.glVertexAttribPointer(0, 2, gl.GL_FLOAT, False, 0, None)
    gl.glEnableVertexAttribArray(0)
    return int(program)


def _draw(display: Any, surface: Any, gl: Any) -> None:
    from OpenGL import EGL

    use_program(gl, _FRAGMENT)
    pixel = (gl.GLubyte * 4)()
    for _ in range(FRAMES):
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)
        gl.glReadPixels(0, 0, 1, 1, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixel)
        EGL.eglSwapBuffers(display, surface)
    if list(pixel)[:3] != [0, 255, 0]:
        raise Failure("The driver drew a wrong picture. Try it without glprof, and update it.")


def main() -> None:
    os.environ["PYOPENGL_PLATFORM"] = "egl"
    try:
        where, *opened = open_surface()
        _draw(*opened)
    except Failure as failure:
        print(failure)
        sys.exit(1)
    print(where)


if __name__ == "__main__":
    main()
