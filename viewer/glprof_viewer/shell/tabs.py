"""The row of tabs, in groups by the question that they answer, with the one filter field that serves them all."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QLineEdit, QTabBar, QTabWidget, QWidget

from glprof_viewer.kit import widgets
from glprof_viewer.kit.tab import Tab
from glprof_viewer.kit.widgets import sure
from glprof_viewer.workspace import Workspace

# A group shows its tabs only while it is the current one. A tab that is in none is a group of its own.
GROUPS = {
    "CPU time": ("Flame graph", "Functions", "Calls", "Zones", "State"),
    "GPU time": ("Passes", "Programs", "Textures"),
    "Over time": ("Slow frames", "Timeline", "Frames"),
    "What if": ("Experiments", "Compare"),
}
_ANY_WIDTH_PX = 10_000
_ORDER = ["Summary", *(title for titles in GROUPS.values() for title in titles)]


class Tabs(QTabWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.filter = QLineEdit()
        self.filter.setObjectName("filter")
        self.filter.setClearButtonEnabled(True)
        self.filter.setFixedWidth(210)
        self.filter.textChanged.connect(self._apply_filter)
        self.filter.returnPressed.connect(self._accept_filter)
        corner = widgets.row(self.filter)
        corner.setContentsMargins(4, 2, 6, 3)
        self.setCornerWidget(widgets.holding(corner))
        self.groups = QTabBar()
        self.groups.setObjectName("groups")
        self.groups.setDrawBase(False)
        self.groups.setUsesScrollButtons(False)
        self.groups.currentChanged.connect(self._show_group)
        self._latest: dict[str, QWidget] = {}  # By group.
        self.setCornerWidget(self.groups, Qt.Corner.TopLeftCorner)
        for bar in (self.groups, sure(self.tabBar())):
            bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.currentChanged.connect(self._follow_tab)
        self.currentChanged.connect(self._show_filter)
        workspace.tab_added.connect(self._add)
        workspace.tab_wanted.connect(
            lambda tab: self.setCurrentWidget(self.named(tab) if isinstance(tab, str) else tab)
        )

    def named(self, title: str) -> QWidget | None:
        return next((self.widget(at) for at in range(self.count()) if self.tabText(at) == title), None)

    def step(self, tabs: int) -> None:
        self.setCurrentIndex((self.currentIndex() + tabs) % self.count())

    def focus_filter(self) -> None:
        self.filter.setFocus()
        self.filter.selectAll()

    def _add(self, tab: QWidget) -> None:
        title = widgets.menu_text(getattr(tab, "title", tab.windowTitle()))
        self.insertTab(sum(_place(self.tabText(at)) <= _place(title) for at in range(self.count())), tab, title)
        self.groups.blockSignals(True)
        while self.groups.count():
            self.groups.removeTab(0)
        for group in self._group_names():
            self.groups.addTab(group)
        self.groups.blockSignals(False)
        self._latest.clear()
        self.setCurrentIndex(0)
        self._follow_tab()

    def _group_names(self) -> list[str]:
        return list(dict.fromkeys(_group(self.tabText(at)) for at in range(self.count())))

    def _show_group(self, place: int) -> None:
        group = self.groups.tabText(place)
        if group != _group(self.tabText(self.currentIndex())):
            self.setCurrentWidget(self._latest.get(group) or self.named(GROUPS.get(group, [group])[0]))

    def _follow_tab(self) -> None:
        group, bar = _group(self.tabText(self.currentIndex())), sure(self.tabBar())
        self._latest[group] = sure(self.currentWidget())
        if group in (names := self._group_names()):
            self.groups.setCurrentIndex(names.index(group))
        # The current tab stays in the bar, or Qt would choose another. Alone in its group, it takes no room.
        for at in range(self.count()):
            bar.setTabVisible(at, _group(self.tabText(at)) == group)
        bar.setMaximumWidth(_ANY_WIDTH_PX if group in GROUPS else 0)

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


def _group(title: str) -> str:
    return next((group for group, titles in GROUPS.items() if title in titles), title)


def _place(title: str) -> int:
    return _ORDER.index(title) if title in _ORDER else len(_ORDER)
