"""KHR_debug groups and labels, which do nothing on a driver without the extension."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from OpenGL import GL


@dataclass(frozen=True)
class Annotations:
    enabled: bool

    def label_program(self, program: int, label: str) -> None:
        if self.enabled:
            GL.glObjectLabel(GL.GL_PROGRAM, program, -1, label.encode())

    @contextmanager
    def group(self, name: str) -> Iterator[None]:
        if self.enabled:
            GL.glPushDebugGroup(GL.GL_DEBUG_SOURCE_APPLICATION, 0, -1, name.encode())
        try:
            yield
        finally:
            if self.enabled:
                GL.glPopDebugGroup()
