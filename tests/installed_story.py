"""Connect, record, drag, save: run by test_install.py with the Python of a clean environment."""

import subprocess
import sys
from pathlib import Path

import glprof
from glprof_viewer.application import start_qt
from glprof_viewer.window import Window
from tests import support
from tests.viewer import driving, story

if __name__ == "__main__":
    assert Path(glprof.__file__).is_relative_to(sys.prefix)
    agent, address = support.start_agent(
        lambda command, **options: subprocess.Popen(command, text=True, **options), sys.argv[1:]
    )
    try:
        application = start_qt()
        window = Window()
        window.show()
        driving.activate(window)
        story.connect(window, address)
        story.await_frames(window, 5)
        story.start_recording(window)
        story.stop_recording(window)
        story.check_frames(window, 7, 31)
        driving.press(window, "Ctrl+S")
        story.choose_file(window, Path("saved.glprof").absolute())
        assert len(glprof.open("saved.glprof").frames) > 31
        window.close_without_asking()
    finally:
        support.kill_tree(agent)
