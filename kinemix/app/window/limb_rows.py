"""The timeline's rows for each limb's doubt and each foot's contact."""

import numpy as np
from PyQt5.QtGui import QPainter

from kinemix.app.studio.doubt import DOUBTFUL
from kinemix.app.studio.studio import Studio
from kinemix.app.studio.take import Version
from kinemix.app.window.theme import colour
from kinemix.app.window.timeline import Lane, Row

_LEVELS = np.linspace(DOUBTFUL, 1, 4)[:-1]  # of doubt; each adds a coat of colour


class LimbRow(Row):
    def __init__(self, studio: Studio, limb: int) -> None:
        self._studio, self.limb = studio, limb
        self.name = ("Left arm", "Right arm", "Left leg", "Right leg")[limb]

    def draw(self, painter: QPainter, lane: Lane, version: Version) -> None:
        painter.fillRect(lane.rect, colour("hover", 0.45))
        for level in _LEVELS:
            for run in lane.runs(version.overview.limbs[:, self.limb] >= level):
                painter.fillRect(run, colour("doubt", 0.45))


class ContactRow(Row):
    def __init__(self, studio: Studio, side: int) -> None:
        self._studio, self.side = studio, side
        self.name = ("Left foot", "Right foot")[side]

    def draw(self, painter: QPainter, lane: Lane, version: Version) -> None:
        painter.fillRect(lane.rect, colour("hover", 0.45))
        track = version.track
        painter.setBrush(colour("faint"))
        for run in lane.runs((track.poses.contacts[:, self.side] > 0.5) & track.tracked):
            painter.drawRoundedRect(run.adjusted(0, 2, 0, -2), 3, 3)
