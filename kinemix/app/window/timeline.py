"""The timeline of a replay: a ruler over a stack of rows, the playhead, and in and out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PyQt5.QtCore import QEvent, QLineF, QPoint, QPointF, QRectF, Qt, pyqtSignal
from PyQt5.QtGui import QMouseEvent, QPainter, QPixmap
from PyQt5.QtWidgets import QToolTip

from kinemix.app.studio.replay import Replay
from kinemix.app.studio.take import Version
from kinemix.app.window import theme
from kinemix.app.window.canvas import Canvas, pen, set_font
from kinemix.app.window.controls import clock
from kinemix.app.window.theme import colour
from kinemix.models.rows import stretches

LEFT, RIGHT, RULER, FOOT = 74, 12, 19, 5  # pixels around the rows; their names stand on the left
_TICKS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800)
_CLICK = 4  # pixels that the pointer may move in a click


@dataclass(frozen=True)
class Lane:
    """The place of one row, and the frames that fall on each of its columns of pixels."""

    rect: QRectF
    extent: tuple[float, float]  # the times at its two ends
    time: np.ndarray  # [N] of the frames

    def x(self, frame: int) -> float:
        """Where a frame starts; one past the last is allowed."""
        time = self.time[min(frame, len(self.time) - 1)]
        return float(np.interp(time, self.extent, [self.rect.left(), self.rect.right()]))

    def part(self, first: int, last: int) -> QRectF:
        """The part that these frames cover, both included."""
        left, right = self.x(first), self.x(last + 1)
        return QRectF(left, self.rect.top(), max(right - left, 2), self.rect.height())

    def highest(self, values: np.ndarray) -> np.ndarray:
        """For each column, the highest of its frames' `values` [N], so nothing short is hidden."""
        return np.maximum.reduceat(values, self._frames)

    def runs(self, flags: np.ndarray) -> list[QRectF]:
        """The parts where `flags` [N] are true."""
        left, top, height = self.rect.left(), self.rect.top(), self.rect.height()
        columns = stretches(self.highest(flags)).tolist()
        return [QRectF(left + start, top, stop - start, height) for start, stop in columns]

    @cached_property
    def _frames(self) -> np.ndarray:
        xs = np.arange(self.rect.left(), self.x(len(self.time)) + 1)
        times = np.interp(xs, [self.rect.left(), self.rect.right()], self.extent)
        return np.maximum(np.searchsorted(self.time, times, "right") - 1, 0)


class Row:
    """One line of the timeline. It is drawn again only when the version or the size changes."""

    name, tip, height = "", "", 12
    selects = False  # whether dragging along it selects frames, besides moving the playhead

    def draw(self, painter: QPainter, lane: Lane, version: Version) -> None:
        raise NotImplementedError

    def selected(self, start: int, end: int, at: QPoint) -> None:
        """The user dragged from frame `start` to `end`, and let go `at` this place on screen."""

    def clicked(self, frame: int) -> None:
        """The user clicked, which has moved the playhead to `frame`."""


class Timeline(Canvas):
    scrubbed = pyqtSignal()

    def __init__(self, rows: Sequence[Row]) -> None:
        super().__init__()
        self.rows = rows
        self.lanes: dict[Row, Lane] = {}
        self._replay: Replay | None = None
        self._extent = (0.0, 1.0)
        self._backdrop = QPixmap()
        self._backdrop_shows: object = None
        self._shows: object = None
        self._resume = False
        self._pressed, self._start = QPoint(), 0
        self._selecting: Row | None = None
        self.setFixedHeight(RULER + sum(row.height for row in rows) + FOOT)
        self.setAccessibleName("Timeline")
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_replay(self, replay: Replay) -> None:
        self._replay, self._extent, playhead = replay, replay.extent, replay.playhead
        place = round(self.x_at(playhead.position))
        shows = replay.take.version, place, playhead.cycle or playhead.span
        if shows != self._shows:
            self._shows = shows
            self.update()

    def x_at(self, time: float) -> float:
        start, end = self._extent
        return LEFT + (time - start) / (end - start) * (self.width() - LEFT - RIGHT)

    def draw(self, painter: QPainter) -> None:
        version = self._replay.take.version if self._replay else None
        shows = version, self._extent, self.size(), theme.current()
        if shows != self._backdrop_shows:
            self._backdrop_shows, self._backdrop = shows, self._render(version)
        painter.drawPixmap(0, 0, self._backdrop)
        if not self._replay or not version:
            return
        playhead, height = self._replay.playhead, self.height()
        if span := playhead.cycle or playhead.span:
            first, last = map(self.x_at, span)
            for left, right in ((LEFT, first), (last, self.width())):
                painter.fillRect(QRectF(left, 0, right - left, height), colour("window", 0.7))
            painter.setPen(pen(colour("text"), 1.5))
            for x, arm in ((first, 6), (last, -6)):
                corners = [(x + arm, 2), (x, 2), (x, height - 2), (x + arm, height - 2)]
                painter.drawPolyline(*(QPointF(*corner) for corner in corners))
        if self._selecting in self.lanes:
            painter.setPen(pen(colour("text")))
            painter.setBrush(colour("text", 0.25))
            painter.drawRect(self.lanes[self._selecting].part(*sorted((self._start, playhead.row))))
        x = self.x_at(playhead.times[playhead.row])
        painter.setPen(pen(colour("text"), 2))
        painter.drawLine(QLineF(x, RULER, x, height - 4))
        painter.setPen(pen(colour("text"), 10))
        painter.drawPoint(QPointF(x, RULER))

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip:
            row = self._row_at(event.pos())
            QToolTip.showText(event.globalPos(), row.tip if row else "", self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._replay:
            playhead = self._replay.playhead
            self._resume, playhead.playing, self._pressed = playhead.playing, False, event.pos()
            self.mouseMoveEvent(event)
            self._start = playhead.row

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._replay:
            time = np.interp(event.x(), [LEFT, self.width() - RIGHT], self._extent)
            self._replay.playhead.seek(float(time))
            row, moved = self._row_at(self._pressed), abs(event.x() - self._pressed.x()) > _CLICK
            self._selecting = row if row and row.selects and moved else None
            self.scrubbed.emit()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._replay:
            return
        playhead, row = self._replay.playhead, self._row_at(self._pressed)
        if self._selecting:
            self._selecting.selected(self._start, playhead.row, event.globalPos())
            self._selecting = None
            self.update()
            return
        if row and abs(event.x() - self._pressed.x()) <= _CLICK:
            row.clicked(playhead.row)
        if self._resume and not playhead.playing:
            playhead.toggle()

    def _row_at(self, point: QPoint) -> Row | None:
        lanes = self.lanes.items()
        return next((r for r, lane in lanes if 0 <= point.y() - lane.rect.top() < r.height), None)

    def _render(self, version: Version | None) -> QPixmap:
        pixmap = QPixmap(self.size() * self.devicePixelRatioF())
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        pixmap.fill(colour("panel"))
        self.lanes = {}
        if version:
            with QPainter(pixmap) as painter:
                painter.setFont(self.font())
                set_font(painter, 10)
                self._draw_ruler(painter)
                self._draw_rows(painter, version)
        return pixmap

    def _draw_ruler(self, painter: QPainter) -> None:
        start, end = self._extent
        step = next((s for s in _TICKS if self.x_at(start + s) - LEFT > 70), end - start)
        for time in np.arange(np.ceil(start / step), end / step) * step:
            x = round(self.x_at(time))
            painter.setPen(colour("line"))
            painter.drawLine(x, 5, x, RULER)
            painter.setPen(colour("muted"))
            if x < self.width() - 44:
                painter.drawText(x + 5, 14, clock(time, int(step < 1)))

    def _draw_rows(self, painter: QPainter, version: Version) -> None:
        top, right = RULER, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        for row in self.rows:
            painter.setPen(colour("muted"))
            painter.drawText(QRectF(0, top, LEFT - 8, row.height), right, row.name)
            rect = QRectF(LEFT, top + 1, self.width() - LEFT - RIGHT, row.height - 2)
            self.lanes[row] = lane = Lane(rect, self._extent, version.track.time)
            painter.save()
            painter.setRenderHint(QPainter.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            row.draw(painter, lane, version)
            painter.restore()
            top += row.height
