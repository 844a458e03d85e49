"""Line icons that take the theme's colours."""

from PyQt5.QtCore import QRect, QRectF, QSize, Qt
from PyQt5.QtGui import QIcon, QIconEngine, QPainter, QPixmap
from PyQt5.QtSvg import QSvgRenderer

from kinemix.app.window import theme

# SVG paths on a 24-unit square.
_OUTLINES = {
    "home": "M4 11l8-7 8 7v9h-5.5v-6h-5v6H4z",
    "camera": "M3 7h12v10H3zM15 11l6-3.5v9L15 13",
    "film": "M4 5h16v14H4zM8 5v14M16 5v14M4 12h4M16 12h4",
    "figure": "M12 3a1.8 1.8 0 1 0 .01 0M5 10l7-1 7 1M12 9v5l-4 7M12 14l4 7",
    "stream": "M5 19h.01M5 12a7 7 0 0 1 7 7M5 5a14 14 0 0 1 14 14",
    "export": "M12 15V4M8 8l4-4 4 4M5 14v6h14v-6",
    "previous": "M15 6l-6 6 6 6",
    "next": "M9 6l6 6-6 6",
    "loop": "M4 12V10a3 3 0 0 1 3-3h13l-3-3M20 12v2a3 3 0 0 1-3 3H4l3 3",
    "seamless": "M12 12c-2-3-3.5-4-5-4a4 4 0 0 0 0 8c4 0 6-8 10-8a4 4 0 0 1 0 8c-1.5 0-3-1-5-4",
    "in": "M11 5H6v14h5M11 12h8",
    "out": "M13 5h5v14h-5M13 12H5",
    "close": "M7 7l10 10M17 7L7 17",
    "undo": "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-4",
    "redo": "M16 5l4 4-4 4M20 9H10a5 5 0 0 0 0 10h4",
    "sidebar": "M4 5h16v14H4zM15 5v14",
}
_SOLIDS = {
    "play": "M8 5.5v13L18.5 12z",
    "pause": "M7 6h2.5v12H7zM14.5 6H17v12h-2.5z",
    "record": "M12 6a6 6 0 1 0 .01 0z",
    "stop": "M7 7h10v10H7z",
}


def icon(name: str, on_colour: bool = False) -> QIcon:
    """`on_colour` is for a filled button, where the icon is white in either theme."""
    return QIcon(_Engine(name, on_colour))


class _Engine(QIconEngine):
    def __init__(self, name: str, on_colour: bool) -> None:
        super().__init__()
        self._name, self._on_colour = name, on_colour

    def clone(self) -> QIconEngine:
        return _Engine(self._name, self._on_colour)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, pixmap.rect(), mode, state)
        return pixmap

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, _: QIcon.State) -> None:
        colours = theme.current()
        ink = (
            colours.faint if mode == QIcon.Disabled else "#fff" if self._on_colour else colours.text
        )
        fill = ink if self._name in _SOLIDS else "none"
        drawing = (
            f'<svg viewBox="0 0 24 24"><path d="{(_OUTLINES | _SOLIDS)[self._name]}" fill="{fill}" '
            f'stroke="{ink}" stroke-width="1.9" stroke-linecap="round" '
            'stroke-linejoin="round"/></svg>'
        )
        QSvgRenderer(drawing.encode()).render(painter, QRectF(rect))
