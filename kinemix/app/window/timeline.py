"""The timeline of a replay: confidence, gaps, competing hypotheses, choices, and in and out."""

import numpy as np
from PyQt5.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from PyQt5.QtGui import QBrush, QMouseEvent, QPainter, QPixmap, QPolygonF

from kinemix.app.studio.doubt import stretches
from kinemix.app.studio.replay import Replay
from kinemix.app.studio.take import Version
from kinemix.app.window import theme
from kinemix.app.window.canvas import Canvas, pen, set_font
from kinemix.app.window.controls import clock
from kinemix.app.window.theme import colour

MARGIN, RULER, HEIGHT = 12, 19, 60
_TICKS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800)


class Timeline(Canvas):
    scrubbed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._replay: Replay | None = None
        self._extent = (0.0, 1.0)
        self._backdrop = QPixmap()
        self._backdrop_shows: object = None
        self._shows: object = None
        self._resume = False
        self.setFixedHeight(HEIGHT)
        self.setAccessibleName("Timeline")
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_replay(self, replay: Replay) -> None:
        self._replay, self._extent, playhead = replay, replay.extent, replay.playhead
        shows = replay.take.version, round(self.x_at(playhead.position)), playhead.span
        if shows != self._shows:
            self._shows = shows
            self.update()

    def x_at(self, time: float) -> float:
        start, end = self._extent
        return MARGIN + (time - start) / (end - start) * (self.width() - 2 * MARGIN)

    def draw(self, painter: QPainter) -> None:
        version = self._replay.take.version if self._replay else None
        shows = version, self._extent, self.size(), theme.current()
        if shows != self._backdrop_shows:
            self._backdrop_shows, self._backdrop = shows, self._render(version)
        painter.drawPixmap(0, 0, self._backdrop)
        if not self._replay or not version:
            return
        if span := self._replay.playhead.span:
            first, last = map(self.x_at, span)
            for outside in (QRectF(0, 0, first, HEIGHT), QRectF(last, 0, self.width(), HEIGHT)):
                painter.fillRect(outside, colour("window", 0.7))
            painter.setPen(pen(colour("text"), 1.5))
            for x, arm in ((first, 6), (last, -6)):
                corners = [(x + arm, 2), (x, 2), (x, HEIGHT - 2), (x + arm, HEIGHT - 2)]
                painter.drawPolyline(*(QPointF(*corner) for corner in corners))
        x = self.x_at(self._replay.playhead.times[self._replay.playhead.row])
        painter.setPen(pen(colour("text"), 2))
        painter.drawLine(QLineF(x, RULER, x, HEIGHT - 4))
        painter.setPen(pen(colour("text"), 10))
        painter.drawPoint(QPointF(x, RULER))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._replay:
            playhead = self._replay.playhead
            self._resume, playhead.playing = playhead.playing, False
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._replay:
            time = np.interp(event.x(), [MARGIN, self.width() - MARGIN], self._extent)
            self._replay.playhead.seek(float(time))
            self.scrubbed.emit()

    def mouseReleaseEvent(self, _: QMouseEvent) -> None:
        if self._replay and self._resume and not self._replay.playhead.playing:
            self._replay.playhead.toggle()

    def _render(self, version: Version | None) -> QPixmap:
        pixmap = QPixmap(self.size() * self.devicePixelRatioF())
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        pixmap.fill(colour("panel"))
        if version:
            with QPainter(pixmap) as painter:
                painter.setFont(self.font())
                self._draw_ruler(painter)
                self._draw_track(painter, version)
        return pixmap

    def _draw_ruler(self, painter: QPainter) -> None:
        start, end = self._extent
        step = next((s for s in _TICKS if self.x_at(start + s) - MARGIN > 70), end - start)
        set_font(painter, 10)
        for time in np.arange(np.ceil(start / step), end / step) * step:
            x = round(self.x_at(time))
            painter.setPen(colour("line"))
            painter.drawLine(x, 5, x, RULER)
            painter.setPen(colour("muted"))
            if x < self.width() - 44:
                painter.drawText(x + 5, 14, clock(time, int(step < 1)))

    def _draw_track(self, painter: QPainter, version: Version) -> None:
        """Each column of pixels shows the worst of its frames, so that nothing short is hidden."""
        track, overview, top, bottom = version.track, version.overview, RULER + 2, HEIGHT - 6
        xs = np.arange(MARGIN, int(self.x_at(track.time[-1])) + 1)
        times = np.interp(xs, [MARGIN, self.width() - MARGIN], self._extent)
        rows = np.maximum(np.searchsorted(track.time, times, "right") - 1, 0)
        heights = np.minimum.reduceat(overview.confidence, rows) * (bottom - top - 5)
        outline = [
            QPointF(x, bottom - h) for x, h in zip(xs.tolist(), heights.tolist(), strict=True)
        ]
        painter.setRenderHint(QPainter.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour("sure", 0.55))
        painter.drawPolygon(QPolygonF([QPointF(MARGIN, bottom), *outline, QPointF(xs[-1], bottom)]))
        unseen = ~track.tracked & ~overview.handovers
        hatch = QBrush(colour("faint"), Qt.BrushStyle.BDiagPattern)
        for start, stop in stretches(np.maximum.reduceat(unseen, rows)).tolist():
            painter.fillRect(QRectF(MARGIN + start, top, stop - start, bottom - top), hatch)
        for start, stop in stretches(np.maximum.reduceat(overview.contested, rows)).tolist():
            painter.fillRect(
                QRectF(MARGIN + start, top, max(stop - start, 2), 5), colour("contest")
            )
        painter.setPen(pen(colour("sure"), 1.5))
        for start, stop in stretches(np.maximum.reduceat(overview.handovers, rows)).tolist():
            x = MARGIN + (start + stop) / 2
            painter.drawLine(QLineF(x, top, x, bottom))
        painter.setPen(pen(colour("panel"), 1.5))
        painter.setBrush(colour("text"))
        for frame, _ in track.pins:
            x, y = self.x_at(track.time[frame]), (top + bottom) / 2 + 3
            corners = [(x - 7, y), (x, y - 7), (x + 7, y), (x, y + 7)]
            painter.drawPolygon(*(QPointF(*corner) for corner in corners))
