"""The timeline's row of actions."""

from PyQt5.QtCore import Qt
from PyQt5.QtGui import QColor, QPainter

from kinemix.app.studio.studio import Studio
from kinemix.app.studio.take import Version
from kinemix.app.window.theme import colour
from kinemix.app.window.timeline import Lane, Row
from kinemix.toolkit import segments

_HUES = {"walk": 145, "run": 30, "jump": 55, "sit": 200, "crouch": 265, "lie": 320, "other": 175}


class ActionRow(Row):
    name, height = "Action", 16
    tip = "What the person is doing. A click sets the in and out points around it, or clears them."

    def __init__(self, studio: Studio) -> None:
        self._studio = studio

    def draw(self, painter: QPainter, lane: Lane, version: Version) -> None:
        for segment in segments(version.overview.actions, version.track.shot):
            rect = lane.part(segment.first, segment.last).adjusted(0, 0, -1, 0)
            hue = _HUES.get(segment.action)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour("hover") if hue is None else QColor.fromHsv(hue, 170, 200, 110))
            painter.drawRoundedRect(rect, 3, 3)
            if painter.fontMetrics().horizontalAdvance(segment.action) + 4 < rect.width():
                painter.setPen(colour("text"))
                painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, segment.action)

    def clicked(self, frame: int) -> None:
        if replay := self._studio.replay:
            replay.select_action(frame)
