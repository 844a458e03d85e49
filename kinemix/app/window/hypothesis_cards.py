"""The five hypotheses of a frame, side by side. Clicking one makes it the pose."""

import numpy as np
from PyQt5.QtCore import QEvent, QRectF, Qt
from PyQt5.QtGui import QPainter, QPaintEvent
from PyQt5.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from kinemix.app.studio import doubt
from kinemix.app.studio.edit_names import spoken
from kinemix.app.studio.moment import Moment
from kinemix.app.studio.studio import Studio
from kinemix.app.window.canvas import CENTRED, draw_sticks, pen, set_font
from kinemix.app.window.controls import percent, row
from kinemix.app.window.scene_view import SceneView
from kinemix.app.window.theme import colour
from kinemix.models.mixture import MODES
from kinemix.toolkit import differences

_CAPTION = 38  # pixels under the figure
_ROOMY = 430  # pixels for all the cards, from which their captions are in full


class HypothesisCards(QWidget):
    def __init__(self, studio: Studio, scene: SceneView) -> None:
        super().__init__()
        self.moment: Moment | None = None
        self.axes = np.eye(3)  # of the 3D view, whose viewpoint the cards share
        self.scene, self._studio = scene, studio
        self.cards = [_Card(self, rank) for rank in range(MODES)]
        self.setLayout(row(*self.cards, gap=6))

    @property
    def can_choose(self) -> bool:
        editor = self._studio.editor
        return bool(editor and editor.track and self.count)

    @property
    def count(self) -> int:
        """How many answers there are. A hypothesis without weight is none."""
        figure = self.moment.figure if self.moment else None
        return 1 + int(np.count_nonzero(figure.poses.weights[1:])) if figure else 0

    @property
    def limb(self) -> str | None:
        """The limb whose alternatives are shown instead of the hypotheses."""
        editor = self._studio.editor
        return editor.offer.limb if editor and editor.offer else None

    def refresh(self) -> None:
        moment, axes = self.scene.moment, self.scene.lens().axes
        if moment is not self.moment or not np.allclose(axes, self.axes, atol=0.02):
            self.moment, self.axes = moment, axes
            self.update()
        for card in self.cards:
            card.setEnabled(self.can_choose and 0 < card.rank < self.count)

    def hypothesis(self, rank: int) -> int:
        """The one on the card at this place in the row."""
        figure = self.moment.figure if self.moment else None
        return int(doubt.ranking(figure.poses)[rank]) if figure else 0

    def choose(self, rank: int) -> None:
        if self.moment and (editor := self._studio.editor) and 0 < rank < self.count:
            editor.choose(editor.stop_at(self.moment.time), self.hypothesis(rank))

    def paintEvent(self, _: QPaintEvent | None) -> None:
        editor = self._studio.editor
        if self.count == 1 and not (editor and editor.pending):
            rest = QRectF(self.rect()).adjusted(self.cards[1].x(), 0, 0, 0)
            what = f"the {spoken(self.limb)}" if self.limb else "this frame"
            with QPainter(self) as painter:
                painter.setPen(colour("muted"))
                painter.drawText(rest, CENTRED, f"There is only one answer for {what}.")


class _Card(QAbstractButton):
    def __init__(self, owner: HypothesisCards, rank: int) -> None:
        super().__init__()
        self.rank, self._owner = rank, owner
        self.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(f"Hypothesis {rank + 1}")
        self.setToolTip(
            f"In a replay, click to make this the pose ({rank + 1})"
            if rank
            else "The pose that is shown and exported"
        )
        self.clicked.connect(lambda: owner.choose(rank))

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Enter, QEvent.Type.Leave):
            pointed = event.type() == QEvent.Type.Enter and self.rank < self._owner.count
            self._owner.scene.highlighted = self.rank * pointed
            self._owner.scene.update()
            self.update()
        return super().event(event)

    def paintEvent(self, _: QPaintEvent | None) -> None:
        moment, width, height = self._owner.moment, self.width(), self.height()
        poses = moment.figure.poses if moment and moment.figure else None
        if poses and self.rank >= self._owner.count:
            return
        active = self.isEnabled() and (self.underMouse() or self.hasFocus())
        edge = "accent" if poses and not self.rank else "ghost" if active else "panel"
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.Antialiasing)
            painter.setPen(pen(colour(edge), 1.5))
            painter.setBrush(colour("panel"))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 9, 9)
            if poses is None:
                return
            index = self._owner.hypothesis(self.rank)
            apart = differences(poses)[index]
            flat = (poses.hypotheses - poses.hypotheses[:, :1]) @ self._owner.axes[:, :2]
            low, high = flat.min((0, 1)) - 0.2, flat.max((0, 1)) + 0.08
            room = np.array([width - 8, height - _CAPTION - 10])
            scale = (room / np.maximum(high - low, [1.1, 1.7])).min()
            pixels = (flat[index] - (low + high) / 2) * scale + room / 2 + [0, 6]
            painter.setOpacity(1 if apart > doubt.DIFFERENT / 2 or not self.rank else 0.4)
            draw_sticks(painter, pixels, max(0.055 * scale, 2), colour("text"), sides=True)
            painter.setOpacity(1)
            caption = QRectF(0, height - _CAPTION, width, 17)
            painter.setPen(colour("text"))
            set_font(painter, 13, bold=True)
            painter.drawText(caption, CENTRED, percent(poses.weights[index]))
            painter.setPen(colour("muted"))
            set_font(painter, 11)
            roomy = self._owner.width() > _ROOMY
            note = f"{100 * apart:.0f} cm" + " apart" * roomy if self.rank else "selected"
            painter.drawText(caption.translated(0, 15), CENTRED, note)
