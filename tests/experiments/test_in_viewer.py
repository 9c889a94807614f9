"""Experiments from the real window."""

from PyQt6.QtWidgets import QAbstractButton, QLabel

from glprof_viewer.panels._effects import EffectChart
from tests import support
from tests.viewer import driving, story
from tests.viewer.conftest import open_window  # noqa: F401
from tests.viewer.driving import click, press, until


def button(parent, text):
    return next(one for one in parent.findChildren(QAbstractButton) if one.text() == text and one.isVisible())


def says(tab, words):
    return any(words in label.text() for label in tab.results.widget().findChildren(QLabel))


def test_a_chart_of_the_costliest_programs_and_an_edit_that_fails(open_window, build, spawn):  # noqa: F811
    _, address = support.start_agent(spawn, [build("experiments/pair")], stdout=support.subprocess.DEVNULL)
    window = open_window()
    story.connect(window, address)
    story.await_frames(window, 5)
    tab = driving.show_tab(window, "Experiments")
    click(tab.run_button)
    until(tab.stop_button.isVisible)
    chart = until(lambda: tab.results.widget().findChild(EffectChart), 90)
    assert {"Vertex work", "Fragment shading", "Fill"} <= dict(chart.parts).keys()

    driving.settle(window)
    click(button(tab, "Edit shader"))
    assert "void main" in tab.editor.toPlainText()
    press(window, "Ctrl+End")
    driving.type_text("<b>oops")
    click(tab.measure_button)
    until(lambda: says(tab, "does not build"))
    assert tab.measure_button.isEnabled()
