"""Small print under a table: how its figures were obtained."""

from PyQt6.QtWidgets import QLabel

from glprof_viewer.kit import widgets


def footnote(text: str = "") -> QLabel:
    made = widgets.label(text, faint=True, wrap=True)
    made.setContentsMargins(8, 5, 8, 5)
    return made
