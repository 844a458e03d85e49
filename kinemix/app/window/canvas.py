"""What the painted views share."""

from time import perf_counter

import numpy as np
from PyQt5.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt5.QtGui import QColor, QFont, QPainter, QPainterPath, QPaintEvent, QPen
from PyQt5.QtWidgets import QSizePolicy, QWidget

from kinemix import BODY
from kinemix.app.window.theme import colour
from kinemix.toolkit import BONE_PAINT, LEFT, PALETTE, RIGHT

CENTRED = Qt.AlignmentFlag.AlignCenter
SIDES = {LEFT: QColor(*PALETTE[LEFT].tolist()), RIGHT: QColor(*PALETTE[RIGHT].tolist())}
_EVERY_JOINT = np.ones(len(BODY), bool)


class Canvas(QWidget):
    """A panel with round corners that paints all of itself, which spares its parents a repaint."""

    def __init__(self) -> None:
        super().__init__()
        self.painting_time = 0.0  # seconds, smoothed
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def paintEvent(self, _: QPaintEvent | None) -> None:
        start = perf_counter()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("sky"))
            painter.setRenderHint(QPainter.Antialiasing)
            self.draw(painter)
            corners = QPainterPath()
            corners.addRect(QRectF(self.rect()).adjusted(-1, -1, 1, 1))
            corners.addRoundedRect(QRectF(self.rect()), 10, 10)
            painter.setOpacity(1)
            painter.fillPath(corners, colour("window"))
        self.painting_time += 0.1 * (perf_counter() - start - self.painting_time)


def pen(ink: QColor, width: float = 1.0) -> QPen:
    return QPen(ink, width, cap=Qt.PenCapStyle.RoundCap, join=Qt.PenJoinStyle.RoundJoin)


def lines(starts: np.ndarray, ends: np.ndarray) -> list[QLineF]:
    """From pixels [n, 2] to pixels [n, 2]."""
    return [QLineF(*line) for line in np.hstack([starts, ends]).tolist()]


def set_font(painter: QPainter, size: int, bold: bool = False) -> None:
    font = painter.font()
    font.setPixelSize(size)
    font.setWeight(QFont.DemiBold if bold else QFont.Normal)
    painter.setFont(font)


def draw_pill(
    painter: QPainter, at: QPointF, text: str, ink: QColor, fill: QColor, size: int = 13
) -> None:
    """Text on a rounded patch, centred on `at` and wrapped to fit the widget."""
    set_font(painter, size)
    painter.setPen(ink)  # without a pen, text measures nothing
    flags = int(CENTRED) | Qt.TextFlag.TextWordWrap
    room = QRectF(0, 0, min(painter.window().width() - 4 * size, 36 * size), 0)
    box = painter.boundingRect(room, flags, text).adjusted(-0.8 * size, -0.4 * size, 0, 0)
    box.adjust(0, 0, 0.8 * size, 0.4 * size)
    box.moveCenter(at)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawRoundedRect(box, size, size)
    painter.setPen(ink)
    painter.drawText(box.adjusted(0.7 * size, 0, -0.7 * size, 0), flags, text)


def draw_number(painter: QPainter, above: np.ndarray, person: int, selected: bool) -> None:
    """A person's number, just `above` a pixel [2], but within the widget."""
    at = QPointF(above[0], max(above[1] - 11, 11))
    draw_pill(
        painter, at, str(person), QColor("white"), colour("accent" if selected else "faint"), 9
    )


def draw_sticks(
    painter: QPainter,
    pixels: np.ndarray,
    width: float,
    ink: QColor,
    sides: bool = False,
    shown: np.ndarray = _EVERY_JOINT,
) -> None:
    """A stick figure through `pixels` [J, 2], optionally with left and right in their colours.

    It has the bones that end at the joints that are `shown` [J].
    """
    paints = BONE_PAINT[1:] * sides
    for paint in np.unique(paints).tolist():
        bones = 1 + np.flatnonzero((paints == paint) & shown[1:])
        path = QPainterPath()  # one stroke, so that translucent bones do not darken at the joints
        for x, y, u, v in np.hstack([pixels[BODY.parents[bones]], pixels[bones]]).tolist():
            if path.currentPosition() != QPointF(x, y):
                path.moveTo(x, y)
            path.lineTo(u, v)
        painter.strokePath(path, pen(SIDES.get(paint, ink), width))
    if shown[BODY.index["Head"]]:
        neck, head = pixels[BODY.index["Neck"]], pixels[BODY.index["Head"]]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ink)
        painter.drawEllipse(QPointF(*(head + 0.8 * (head - neck))), 1.6 * width, 1.6 * width)
