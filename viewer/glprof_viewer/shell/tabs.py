"""The row of tabs, with the one filter field that serves them all."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QLineEdit, QTabWidget, QWidget

from glprof_viewer.kit import widgets
from glprof_viewer.kit.tab import Tab
from glprof_viewer.kit.widgets import sure
from glprof_viewer.workspace import Workspace


class Tabs(QTabWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.filter = QLineEdit()
        self.filter.setClearButtonEnabled(True)
        self.filter.setFixedWidth(210)
        self.filter.textChanged.connect(self._apply_filter)
        self.filter.returnPressed.connect(self._accept_filter)
        corner = widgets.row(self.filter)
        corner.setContentsMargins(4, 2, 6, 3)
        self.setCornerWidget(widgets.holding(corner))
        sure(self.tabBar()).setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.currentChanged.connect(self._show_filter)
        workspace.tab_added.connect(self._add)
        workspace.tab_wanted.connect(self.setCurrentWidget)

    def named(self, title: str) -> QWidget | None:
        return next((self.widget(at) for at in range(self.count()) if self.tabText(at) == title), None)

    def step(self, tabs: int) -> None:
        self.setCurrentIndex((self.currentIndex() + tabs) % self.count())

    def focus_filter(self) -> None:
        self.filter.setFocus()
        self.filter.selectAll()

    def _add(self, tab: QWidget) -> None:
        orders = [getattr(self.widget(at), "order", 100) for at in range(self.count())]
        position = sum(order <= getattr(tab, "order", 100) for order in orders)
        self.insertTab(position, tab, widgets.menu_text(getattr(tab, "title", tab.windowTitle())))

    def _show_filter(self) -> None:
        tab = self.currentWidget()
        hint = getattr(tab, "filter_hint", "")
        self.filter.setEnabled(bool(hint))
        self.filter.setPlaceholderText(hint and f"{hint}  (Ctrl+F)")
        self.filter.setText(getattr(tab, "filter_text", ""))

    def _apply_filter(self, text: str) -> None:
        if isinstance(tab := self.currentWidget(), Tab) and text != tab.filter_text:
            tab.set_filter(text)

    def _accept_filter(self) -> None:
        if isinstance(tab := self.currentWidget(), Tab):
            tab.accept_filter()
