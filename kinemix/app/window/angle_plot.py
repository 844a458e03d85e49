"""One joint angle over time, with a band of two standard deviations."""

import numpy as np
import pyqtgraph as pg
from PyQt5.QtGui import QFont

from kinemix.app.studio.moment import History
from kinemix.app.window.theme import colour
from kinemix.toolkit import joint_angle

GAP = 0.4  # seconds between tracked frames that break the line


class AnglePlot(pg.PlotWidget):
    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.getPlotItem().setContentsMargins(0, 8, 8, 0)
        self.getAxis("left").setWidth(36)
        self.curve = pg.PlotCurveItem(antialias=True)
        self._band = pg.PlotCurveItem(pen=None, fillLevel="enclosed")
        self._cursor = pg.InfiniteLine()
        for item in (self._band, self.curve, self._cursor):
            self.addItem(item)
        self.apply_theme()

    def apply_theme(self) -> None:
        self.setBackground(colour("panel"))
        self.curve.setPen(colour("text"))
        self._band.setBrush(colour("sure", 0.4))
        self._cursor.setPen(colour("muted"))
        small = QFont()
        small.setPixelSize(10)
        for axis in map(self.getAxis, ("left", "bottom")):
            axis.setPen(colour("line"))
            axis.setTextPen(colour("muted"))
            axis.setStyle(maxTickLevel=0, tickFont=small)

    def show_angle(self, name: str, history: History | None, now: float) -> str:
        """Plot it, and return its value at `now` in words."""
        self._cursor.setValue(now)
        if history is None:
            self.curve.clear()
            self._band.clear()
            return ""
        time, (angle, deviation) = history.time, joint_angle(history.poses, name)
        joined = np.diff(time, append=np.inf) < GAP
        self.curve.setData(time, angle, connect=joined)
        # Pinching the band at each end of a stretch keeps it out of the gaps.
        margin = 2 * deviation * (joined & np.roll(joined, 1))
        self._band.setData(np.r_[time, time[::-1]], np.r_[angle + margin, (angle - margin)[::-1]])
        low, high = np.floor((angle - margin).min() / 30), np.ceil((angle + margin).max() / 30)
        self.setRange(xRange=history.span, yRange=(30 * low, 30 * high), padding=0)
        row = np.abs(time - now).argmin()
        return (
            f"{angle[row]:.0f}° ± {2 * deviation[row]:.0f}°" if abs(time[row] - now) < 0.1 else ""
        )
