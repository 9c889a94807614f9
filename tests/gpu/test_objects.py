"""Programs, uploads, memory and thumbnails, in a recording that starts long after the objects were made."""

import subprocess

import pytest
from PyQt6.QtGui import QImage

from glprof_protocol import notes
from glprof_protocol.levels.gpu import Program
from glprof_protocol.levels.thumbnails import Picture
from tests import support


def test_what_was_made_before_the_recording_is_known(build, spawn, tmp_path):
    agent, address = support.start_agent(spawn, [build("gpu/objects")], stdout=subprocess.PIPE)
    assert agent.stdout.readline() == "ready\n"
    path = tmp_path / "r"
    support.glprof("record", "-o", path, "--gather", support.EVERYTHING, "--max-frames", 10, "--connect", address)
    selection = support.opened(path)
    reader = selection.reader

    programs = {program.kind: program for program in reader.notes(Program)}
    assert programs["program"].label == "<b>sky</b>"
    assert [shader.stage for shader in programs["program"].shaders] == ["vertex", "fragment"]
    assert "i < 7" in programs["program"].shaders[1].source
    assert "gl_PerVertex" in programs["pipeline"].shaders[0].source
    draws = selection.rows("draws")[-3:]
    assert draws["program"].tolist() == [programs[kind].id for kind in ("program", "pipeline", "fixed-function")]
    assert draws["vertices"].tolist() == [15, 7, 4]
    assert draws["samples"][[0, 2]].tolist() == [5 * 64 * 48, 64 * 24]
    assert draws["primitives"][:2].tolist() == [5, 7]

    details = selection.rows("details")[-4:]
    assert support.named(selection, details) == [
        "glTexSubImage2D",
        "glBufferSubData",
        "glDrawArraysInstanced",
        "glDrawArrays",
    ]
    assert details[["object", "width", "height", "size_bytes"]][:2].tolist() == [(1, 10, 20, 600), (2, -1, -1, 1000)]
    assert details[["vertices", "instances"]][2:].tolist() == [(3, 5), (7, 1)]
    assert set(details["start_ns"]) <= set(selection.rows("calls")["start_ns"])

    texture_bytes = [128 * 64 * 4, 6 * (16 * 16 + 8 * 8) * 8]
    counters = selection.rows("counters")
    assert [counters[name].sum() for name in ("program_switches", "vertices", "uploaded_bytes")] == [40, 220, 16_000]
    assert counters[["texture_bytes", "buffer_bytes"]][-1].tolist() == (sum(texture_bytes), 10_000)
    assert sorted(selection.rows("textures")["size_bytes"], reverse=True) == texture_bytes
    assert [label.text for label in reader.notes(notes.Label)] == ["atlas"]
    [surface] = reader.notes(notes.Surface)
    assert (surface.width, surface.height, surface.swap_interval) == (64, 48, 0)

    picture = reader.note(Picture, selection.process, int(selection.rows("thumbnails")["picture"][0]))
    image = QImage.fromData(picture.png)
    assert (image.width(), image.height()) == (64, 48)
    assert image.pixelColor(5, 5).getRgb()[:3] == pytest.approx((255, 0, 0))
    assert image.pixelColor(5, 40).getRgb()[:3] != (255, 0, 0)
