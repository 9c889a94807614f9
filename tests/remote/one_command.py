"""Runs `glprof view` with this script's arguments, and then works its window: attaches if asked to, records, stops."""

import os
import sys
import traceback

from PyQt6.QtCore import QTimer

from glprof import cli
from glprof_viewer.window import Window
from tests.viewer import driving, story


def work(window):
    try:
        driving.activate(window)
        card = window.connect_page.start_card
        if "--" not in sys.argv:
            driving.until(card.attach_button.isVisible)
            assert card.programs.currentItem().text().endswith("counted")
            driving.click(card.attach_button)
        story.await_frames(window, 5)
        story.start_recording(window)
        driving.click(window.top.record)
        driving.until(lambda: not window.workspace.is_live)
        driving.settle(window)
        print(len(story.check_frames(window, 10, 30)), "calls on", window.top.state.text(), flush=True)
        window.close_without_asking()
    except BaseException:
        traceback.print_exc()
        os._exit(1)


if __name__ == "__main__":
    show = Window.show
    Window.show = lambda window: (show(window), QTimer.singleShot(0, lambda: work(window)))
    cli.main()
