"""Small builders for the widgets that every page uses. A `role` picks a style of window.qss."""

import html
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from PyQt5.QtCore import QSize, Qt
from PyQt5.QtWidgets import (
    QAction,
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QStyledItemDelegate,
    QToolButton,
    QWidget,
)

from kinemix.app.studio.preferences import CHOICES, Preferences
from kinemix.app.window.icons import icon

Widget = TypeVar("Widget", bound=QWidget)
STRETCH = None
Item: TypeAlias = QWidget | QLayout | int | None  # a number is a gap in pixels


def styled(widget: Widget, role: str) -> Widget:
    widget.setProperty("role", role)
    return widget


def restyle(widget: QWidget, name: str, value: bool) -> None:
    """Set a property that the style sheet reads."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)
        widget.update()


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Shows plain text only, so that a file or camera name is never taken for markup."""
    widget = styled(QLabel(text), role)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(wrap)
    return widget


def yielding(widget: Widget) -> Widget:
    """Let a widget be cut short, so that a long name never widens the window."""
    widget.setSizePolicy(QSizePolicy.Ignored, widget.sizePolicy().verticalPolicy())
    return widget


def button(
    text: str, clicked: Callable[[], Any], role: str = "", glyph: str = "", tip: str = ""
) -> QPushButton:
    widget = styled(QPushButton(" " * bool(glyph and text) + text.replace("&", "&&")), role)
    if glyph:
        widget.setIcon(icon(glyph, role == "primary"))
    if tip:
        widget.setToolTip(f"<qt>{html.escape(tip)}</qt>")
    widget.setAccessibleName(text or tip)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.clicked.connect(lambda: clicked())
    return widget


def tool(action: QAction, role: str = "flat") -> QToolButton:
    """A button for a command. Flat ones show only its icon, and the others its text too."""
    widget = styled(QToolButton(), role)
    widget.setDefaultAction(action)
    widget.setIconSize(QSize(18, 18))
    if role != "flat":
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return widget


class Picker(QComboBox):
    """Offers the keys of `choices` under their values, and calls `picked` with the user's."""

    def __init__(self, choices: dict[Any, str], picked: Callable[[Any], Any], tip: str) -> None:
        super().__init__()
        self.setItemDelegate(QStyledItemDelegate(self))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setToolTip(tip)
        self.setMaxVisibleItems(24)
        for value, text in choices.items():
            self.addItem(text, value)
        self.activated.connect(lambda: picked(self.currentData()))

    def show_value(self, value: Any) -> None:
        if not self.view().isVisible():
            self.setCurrentIndex(self.findData(value))

    def wheelEvent(self, event: Any) -> None:
        event.ignore()  # scrolling past a picker must not change it


def choice(
    preferences: Preferences, name: str, tip: str, then: Callable[[], Any] = lambda: None
) -> Picker:
    """A picker that edits one of the preferences."""

    def picked(value: Any) -> None:
        setattr(preferences, name, value)
        then()

    widget = Picker(CHOICES[name], picked, tip)
    widget.setObjectName(name)
    widget.show_value(getattr(preferences, name))
    return widget


def switch(preferences: Preferences, name: str, text: str, tip: str) -> QCheckBox:
    """A check box that edits one of the preferences."""
    widget = QCheckBox(text)
    widget.setObjectName(name)
    widget.setToolTip(tip)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setChecked(getattr(preferences, name))
    widget.toggled.connect(lambda checked: setattr(preferences, name, checked))
    return widget


def row(*items: Item, gap: int = 8, margins: tuple[int, int] = (0, 0)) -> QBoxLayout:
    """Side by side. `margins` are horizontal and vertical."""
    layout = QBoxLayout(QBoxLayout.LeftToRight)
    layout.setSpacing(gap)
    layout.setContentsMargins(*margins, *margins)
    for item in items:
        if isinstance(item, QWidget):
            policy = item.sizePolicy().horizontalPolicy()
            layout.addWidget(item, int(policy == QSizePolicy.Ignored))
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        elif item is STRETCH:
            layout.addStretch(1)
        else:
            layout.addSpacing(item)
    return layout


def column(*items: Item, gap: int = 8, margins: tuple[int, int] = (0, 0)) -> QBoxLayout:
    layout = row(*items, gap=gap, margins=margins)
    layout.setDirection(QBoxLayout.TopToBottom)
    for index, item in enumerate(items):
        layout.setStretch(index, int(item is STRETCH))
    return layout


def holding(layout: QLayout, widget: QWidget | None = None) -> QWidget:
    widget = widget or QWidget()
    widget.setLayout(layout)
    return widget


def refill(layout: QBoxLayout, widgets: list[QWidget]) -> None:
    """Replace the widgets of a layout."""
    while item := layout.takeAt(0):
        item.widget().hide()
        item.widget().deleteLater()
    for widget in widgets:
        layout.addWidget(widget)


def clock(seconds: float, digits: int = 2) -> str:
    minutes, seconds = divmod(round(seconds, digits), 60)
    return f"{minutes:.0f}:{seconds:0{2 + digits + bool(digits)}.{digits}f}"


def percent(probability: float) -> str:
    return f"{probability:.0%}" if probability >= 0.01 else "<1%"
