"""State and passes in the real window."""

from tests.viewer import driving
from tests.viewer.conftest import open_window  # noqa: F401


def test_the_tabs_show_redundant_calls_and_named_passes(open_window, scene):  # noqa: F811
    window = open_window(scene("state,gpu", "redundant"))
    assert {row[0] for row in driving.show_tab(window, "State").redundant.texts()} == {"glBindTexture", "glUniform4f"}
    [main] = [row for row in driving.show_tab(window, "Passes").table.texts() if row[0] == "320×240 RGBA8 + D24"]
    assert main[4:6] == ["11", "3"]
