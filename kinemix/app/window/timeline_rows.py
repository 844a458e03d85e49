"""The rows of the timeline, from top to bottom."""

import numpy as np
from PyQt5.QtCore import QLineF, QPointF, Qt
from PyQt5.QtGui import QBrush, QPainter, QPolygonF

from kinemix.app.studio.studio import Studio
from kinemix.app.studio.take import Version
from kinemix.app.window.action_row import ActionRow
from kinemix.app.window.canvas import pen
from kinemix.app.window.limb_rows import ContactRow, LimbRow, draw_edits
from kinemix.app.window.theme import colour
from kinemix.app.window.timeline import Lane, Row


def timeline_rows(studio: Studio) -> list[Row]:
    limbs = [LimbRow(studio, limb) for limb in range(4)]
    return [BodyRow(), ActionRow(studio), *limbs, ContactRow(studio, 0), ContactRow(studio, 1)]


class BodyRow(Row):
    """Confidence, where nobody was seen, changes of person, and cuts."""

    name, height = "Body", 20
    tip = "The higher the blue, the surer the pose. A white line is a cut. Drag to move."

    def draw(self, painter: QPainter, lane: Lane, version: Version) -> None:
        track, overview, rect = version.track, version.overview, lane.rect
        tops = (rect.bottom() + lane.highest(-overview.confidence) * rect.height()).tolist()
        outline = [QPointF(rect.left() + x, y) for x, y in enumerate(tops)]
        end = QPointF(outline[-1].x(), rect.bottom())
        painter.setBrush(colour("sure", 0.55))
        painter.drawPolygon(QPolygonF([rect.bottomLeft(), *outline, end]))
        for run in lane.runs(~track.tracked & ~overview.handovers):
            painter.fillRect(run, QBrush(colour("faint"), Qt.BrushStyle.BDiagPattern))
        painter.setPen(pen(colour("sure"), 1.5))
        for x in (run.center().x() for run in lane.runs(overview.handovers)):
            painter.drawLine(QLineF(x, rect.top(), x, rect.bottom()))
        painter.setPen(pen(colour("text"), 2))
        for x in map(lane.x, (np.flatnonzero(np.diff(track.shot)) + 1).tolist()):
            painter.drawLine(QLineF(x, rect.top(), x, rect.bottom()))
        draw_edits(painter, lane, track.edits, None)
