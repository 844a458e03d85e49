"""Drives the window by mouse and keyboard, and reads it by its pixels and labels."""

from contextlib import contextmanager

import numpy as np
from PyQt5.QtCore import QEvent, QPoint, QPointF, Qt
from PyQt5.QtGui import QImage, QKeySequence, QMouseEvent, QWheelEvent
from PyQt5.QtTest import QTest
from PyQt5.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit

from kinemix.app.studio.preferences import Folders
from kinemix.app.window.main_window import MainWindow

PATIENCE = 90_000  # milliseconds; the first test may have to wait for Numba


def pixels(pixmap):
    """[H, W, 3] RGB"""
    image = pixmap.toImage().convertToFormat(QImage.Format_RGBX8888)
    data = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint8)
    return data.reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def limbs(picture):
    """Where a picture has the orange of the figure's left, and the blue of its right."""
    red, green, blue = np.moveaxis(picture, -1, 0)
    left = (red > 90) & (blue < 0.3 * red) & (abs(green - 0.69 * red) < 0.08 * red)
    return left, (blue > 90) & (red < 0.5 * blue) & (abs(green - 0.77 * blue) < 0.06 * blue)


class User:
    def __init__(self, qtbot, home, settings):
        self.folders = Folders(home / "window.json", home / "takes", home / "videos")
        self.window, self._qtbot = MainWindow(self.folders, settings), qtbot
        self.studio, self.workspace = self.window.studio, self.window.workspace
        self.window.show()
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)

    def leave(self):
        self.window.abandon()
        self.window.deleteLater()

    def wait(self, condition):
        """The first true value of `condition`, with the window showing all that led to it."""
        found = []

        def holds():
            found[:] = [condition()]
            return bool(found[0])

        self._qtbot.waitUntil(holds, timeout=PATIENCE)
        self.window.redraw()  # labels and buttons otherwise catch up on a timer
        return found[0]

    def wait_for_pose(self):
        scene = self.workspace.scene
        self.wait(lambda: (scene.moment and scene.moment.figure) or self.problem)
        assert not self.problem

    def wait_for_take(self):
        self.wait(lambda: self.window.commands["export"].isEnabled() or self.problem)
        assert not self.problem
        return self.studio.take

    def wait_for_frames(self, count):
        times, live = set(), self.studio.live
        self.wait(lambda: (live.moment and times.add(live.moment.time)) or len(times) > count)

    @property
    def notice(self):
        return self.window.banner.text.text() if self.window.banner.isVisible() else ""

    @property
    def problem(self):
        return self.notice if self.window.banner.property("problem") else ""

    def click(self, text):
        """The visible, enabled button whose text starts with `text` and adds the least to it."""

        def find():
            top = QApplication.activeModalWidget() or self.window
            buttons = {
                button.text().strip() or button.accessibleName(): button
                for button in top.findChildren(QAbstractButton)
                if button.isVisible() and button.isEnabled()
            }
            return buttons.get(
                min((t for t in buttons if t.startswith(text)), key=len, default=None)
            )

        QTest.mouseClick(self.wait(find), Qt.LeftButton)
        self.window.redraw()

    def press(self, keys):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)
        self.window.redraw()
        QTest.keySequence(self.window, QKeySequence(keys))

    def pick(self, picker, text):
        """Walk to an entry of a closed list and choose it."""
        picker.showPopup()
        picker.view().setCurrentIndex(picker.model().index(picker.findText(text), 0))
        QTest.keyClick(picker.view(), Qt.Key_Enter)
        self.window.redraw()

    @contextmanager
    def dragging(self, widget, start, end):
        """The block runs with the button held at `end`, before it is let go."""
        left, none = Qt.LeftButton, Qt.NoButton

        def send(kind, place, button, held):
            place = QPointF(*place)
            on_screen = QPointF(widget.mapToGlobal(place.toPoint()))
            event = QMouseEvent(kind, place, on_screen, button, held, Qt.NoModifier)
            QApplication.sendEvent(widget, event)

        send(QEvent.MouseMove, start, none, none)
        send(QEvent.MouseButtonPress, start, left, left)
        for place in np.linspace(start, end, 4)[1:]:
            send(QEvent.MouseMove, place, none, left)
            self.window.redraw()
        yield
        send(QEvent.MouseButtonRelease, end, left, none)

    def scroll(self, widget, place, turn):
        place, state = QPointF(*place), (Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False)
        QApplication.sendEvent(widget, QWheelEvent(place, place, QPoint(), QPoint(0, turn), *state))

    def give_file(self, path):
        """Answer the file dialog."""
        dialog = self.wait(
            lambda: [d for d in self.window.findChildren(QFileDialog) if d.isVisible()]
        )[0]
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.window.redraw()

    def open(self, path):
        self.press("Ctrl+O")
        self.give_file(path)
        take = self.wait_for_take()
        self.press("Home")
        return take

    def export_bvh(self, path):
        self.click("Export BVH")
        self.give_file(path)
        self.wait(lambda: self.notice.startswith("Saved") or self.problem)
        assert not self.problem

    def go_live(self):
        self.click("Desk <b>Cam</b>")
        self.wait_for_pose()

    def record(self, frames=10):
        self.studio.preferences.countdown = 0
        self.click("Record")
        self.wait_for_frames(frames + 1)
