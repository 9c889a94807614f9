"""Taking over, and a frame that does not end, as the viewer shows them."""

import re
import subprocess

from tests import support
from tests.viewer import story as steps
from tests.viewer.conftest import open_window  # noqa: F401
from tests.viewer.driving import click, settle, until
from tests.viewer.test_live import button


def test_it_takes_over_after_a_question(open_window, story, spawn, tmp_path):  # noqa: F811
    _, address = support.start_agent(spawn, story("frames 100000000 5"))
    command = [*support.GLPROF, "record", "-o", tmp_path / "r", "--gather", "frames", "--connect", address]
    other = spawn(command, stderr=subprocess.PIPE)
    window = open_window()
    steps.connect(window, address)
    until(lambda: "another client is recording" in window.top.state.text())
    click(window.top.record)
    settle(window)
    click(button(window.notices, "Cancel"))
    assert not window.source.is_recording
    assert other.poll() is None

    click(window.top.record)
    settle(window)
    click(button(window.notices, "Take over"))
    steps.await_recording(window, 5)
    assert other.wait(30) == 2


def test_a_frame_that_does_not_end_is_shown_while_it_grows(open_window, story, spawn):  # noqa: F811
    _, address = support.start_agent(spawn, story("frames 20 1 freeze"))
    window = open_window()
    steps.connect(window, address)
    first = until(lambda: re.search(r"no frame for ([\d.]+) s", window.top.state.text()))
    until(lambda: window.source.open_frame.duration_ns > float(first[1]) * 1e9 + 2e8)
