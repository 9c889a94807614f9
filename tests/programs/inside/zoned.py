"""A PyOpenGL program that uses the Python API, with one slow call."""

import os
import sys

os.environ["PYOPENGL_PLATFORM"] = "egl"

from OpenGL import EGL, GL

import glprof

display = EGL.eglGetPlatformDisplay(0x31DD, None, None)
EGL.eglInitialize(display, None, None)
EGL.eglBindAPI(EGL.EGL_OPENGL_API)
EGL.eglMakeCurrent(display, None, None, EGL.eglCreateContext(display, EGL.EGLConfig(), None, None))


@glprof.zone("météo")
def stream():
    GL.glBindTexture(GL.GL_TEXTURE_2D, 1)
    GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA16F, 2048, 1024, 0, GL.GL_RGB, GL.GL_UNSIGNED_BYTE, bytes(6 << 20))


for _ in range(3):
    with glprof.zone("frame"):
        stream()
    glprof.pause()
    GL.glDepthMask(True)
    glprof.resume()
    glprof.frame()
stats = glprof.stats()
print(stats and stats.frames, [name for name in ("zmq", "PyQt6") if name in sys.modules])
