"""The big texture that the upload and readback faults move about. It is never drawn."""

import numpy as np
from OpenGL import GL

FACE_SIZE_PX = 2304


class Skybox:
    """A cube map and a face's worth of pixels, allocated ahead so that a fault's time goes to GL alone."""

    def __init__(self) -> None:
        self.size_px = FACE_SIZE_PX
        self.faces = [GL.GL_TEXTURE_CUBE_MAP_POSITIVE_X + index for index in range(6)]
        # Floats, for a texture of bytes: the driver has to convert every pixel, on any GPU.
        self.pixels = np.full((self.size_px, self.size_px, 4), 0.5, np.float32).data
        self.framebuffer = GL.glGenFramebuffers(1)
        self.texture = GL.glGenTextures(1)
        GL.glBindTexture(GL.GL_TEXTURE_CUBE_MAP, self.texture)
        GL.glTexParameteri(GL.GL_TEXTURE_CUBE_MAP, GL.GL_TEXTURE_MAX_LEVEL, 0)
        for face in self.faces:
            GL.glTexImage2D(face, 0, GL.GL_RGBA8, self.size_px, self.size_px, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, None)
