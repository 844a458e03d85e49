"""A line of news or trouble across the window, with what can be done about it."""

from collections.abc import Callable

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QFrame, QWidget

from kinemix.app.studio.notices import Notice
from kinemix.app.window.controls import button, label, refill, restyle, row, styled, yielding


class Banner(QFrame):
    def __init__(self, dismiss: Callable[[], None]) -> None:
        super().__init__()
        self._notice: Notice | None = None
        self.text, self._actions = yielding(label(wrap=True)), row(gap=6)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        close = button("", dismiss, "flat", "close", "Dismiss")
        self.setLayout(row(6, self.text, self._actions, close, margins=(8, 5)))
        styled(self, "banner").hide()

    def show_notice(self, notice: Notice | None) -> None:
        if notice == self._notice:
            return
        self._notice = notice
        self.setVisible(notice is not None)
        if notice:
            self.text.setText(notice.text)
            restyle(self, "problem", notice.problem)
            buttons: list[QWidget] = [button(*action) for action in notice.actions]
            refill(self._actions, buttons)
