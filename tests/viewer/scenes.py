"""Small recordings whose every figure is known."""

from PyQt6.QtCore import QBuffer
from PyQt6.QtGui import QColor, QImage

from glprof_protocol.constants import Lost
from glprof_protocol.levels.gpu import Program
from glprof_protocol.levels.stacks import Stack, StackFrame
from glprof_protocol.levels.thumbnails import Picture
from tests.recording import made

MS = 1_000_000
EVERYTHING = ("calls", "gpu", "draws", "stacks", "sched", "thumbnails")
MARKUP = "<b>sky</b> & <img src=x>"
# Frames 0-49 and 51-99 take 10 ms, and frame 50 takes 50.
_USUAL = f"work 2ms, {MARKUP} {{, glDrawArrays 1ms gpu=3ms program=1 vertices=36, }}, glUniform1f 100us x10"
GAME = f"""
50 * {_USUAL}, glXSwapBuffers 6ms
{_USUAL}, glTexImage2D 30ms size_bytes=4096 stack=1, glUniform1f 10ms preempted=9ms, glXSwapBuffers 6ms
49 * {_USUAL}, glXSwapBuffers 6ms
"""


def png(colour):
    image, buffer = QImage(64, 48, QImage.Format.Format_RGB32), QBuffer()
    image.fill(QColor(colour))
    image.save(buffer, "PNG")
    return bytes(buffer.data())


def game(folder, **more_rows):
    own = {"process": made.PROCESS, "id": 1}
    place = StackFrame(module="game", function="load_level", file="level.c", line=88)
    more_notes = [
        Program(**own, kind="program", name=7, label="water"),
        Stack(**own, native=[place]),
        Picture(**own, png=png("#00ff00")),
    ]
    more_rows["thumbnails"] = made.rows("thumbnails", [{"start_ns": 205 * MS, "picture": 1}])
    costs = {"call_cost_ns": 20_000.0, "call_floor_ns": 10_000.0}
    return made.write(folder / "game.glprof", GAME, EVERYTHING, more_notes, more_rows, **costs)


def loss(start_ns, duration_ns, count):
    return made.rows("losses", [{"start_ns": start_ns, "duration_ns": duration_ns, "what": Lost.CALLS, "count": count}])
