"""The camera's picture, with what was found in it."""

import math

import cv2
import numpy as np
from PyQt5.QtCore import QPoint, QPointF, QRect, QRectF, QSize, Qt
from PyQt5.QtGui import QColor, QImage, QMouseEvent, QPainter, QWheelEvent

from kinemix import BODY, Move, Poses
from kinemix.app.studio.moment import Moment
from kinemix.app.studio.studio import Studio
from kinemix.app.studio.zoom import Zoom
from kinemix.app.window.canvas import CENTRED, Canvas, draw_number, draw_pill, set_font
from kinemix.app.window.controls import clock
from kinemix.app.window.handles import Handles
from kinemix.app.window.theme import colour
from kinemix.toolkit import Figure, draw_overlay

_WHITE, _SHADE = QColor("white"), QColor(12, 14, 18, 200)
_HEAD = 2.5  # lengths of the neck from the head's joint to above the hair


class PictureView(Canvas):
    def __init__(self, studio: Studio, view: int = 0) -> None:
        super().__init__()
        self._view = view
        self._given: Moment | None = None  # `moment`, as the first view has it
        self.moment: Moment | None = None
        self._studio = studio
        self.setMinimumSize(60, 40)
        self.setAccessibleName("Picture")
        self._handles = Handles(studio, self)
        self._zoom, self._zoomed = Zoom(), studio.replay

    def show_moment(self, moment: Moment | None) -> None:
        if self._studio.replay is not self._zoomed:
            self._zoom, self._zoomed = Zoom(), self._studio.replay
        if moment is not self._given:
            self._given = moment
            self.moment = moment.through(self._view) if moment and self._view else moment
            self.update()

    def places(self, poses: Poses) -> np.ndarray:
        corner, scale = self._layout()
        return corner + poses.pixels * scale

    def move_to(self, frame: int, joint: int, poses: Poses, place: np.ndarray) -> Move:
        corner, scale = self._layout()
        return Move(
            frame, BODY.names[joint], pixel=tuple((place - corner) / scale), view=self._view
        )

    def draw(self, painter: QPainter) -> None:
        if self.moment is None:
            return
        place = self._place(self.moment)
        picture = self._compose(self.moment, place.size() * self.devicePixelRatioF())
        height, width = picture.shape[:2]
        image = QImage(picture.data, width, height, 4 * width, QImage.Format_RGB32)
        image.setDevicePixelRatio(self.devicePixelRatioF())
        painter.drawImage(place.topLeft(), image)
        self._handles.draw_doubt(painter, 0.6)  # the limb must still show through
        self._handles.draw(painter)
        for figure in self.moment.figures if self.moment.others else ():
            self._draw_number(painter, place, figure, figure is self.moment.figure)
        place &= self.rect()
        middle, live = place.center().x(), None if self._studio.replay else self._studio.live
        advice = "Paused" if live and live.paused else self.moment.advice
        if self.moment.image is None:  # in the corner, since it stays and must not hide the feet
            set_font(painter, 12)
            painter.setPen(colour("muted"))
            words = "No picture" if self._view else "This take has no video"
            painter.drawText(place.adjusted(12, 8, -12, 0), Qt.TextFlag.TextWordWrap, words)
        elif advice:  # large, to be read from across the room
            size = max(self.width() // 30, 14) if self.moment.advice else 13
            draw_pill(
                painter, QPointF(middle, place.bottom() - 2.6 * size), advice, _WHITE, _SHADE, size
            )
        if recorder := self._studio.recorder:
            self._draw_recording(painter, place, recorder.elapsed)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.moment is None or event.button() != Qt.MouseButton.LeftButton:
            return
        place, camera = self._place(self.moment), self.moment.camera
        if place.contains(event.pos()):
            offset, scale = event.pos() - place.topLeft(), camera.width / place.width()
            x, y = offset.x() * scale, offset.y() * scale
            if person := self.moment.person_at(
                (camera.width - x if self._studio.mirrored else x, y)
            ):
                self._studio.select(person)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.moment and self._studio.replay:
            offset = event.pos() - self.rect().center()
            self._zoom.by(1.002 ** event.angleDelta().y(), np.array([offset.x(), offset.y()]))
            self.update()

    def _layout(self) -> tuple[np.ndarray, float]:
        """Where the picture's corner [2] is in the view, and its scale there."""
        assert self.moment
        place = self._place(self.moment)
        return np.array([place.left(), place.top()]), place.width() / self.moment.camera.width

    def _place(self, moment: Moment) -> QRect:
        size = QSize(moment.camera.width, moment.camera.height)
        size.scale(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        size *= self._zoom.factor
        place, room = QRect(0, 0, max(size.width(), 1), max(size.height(), 1)), size - self.size()
        shift = self._zoom.shift_within(np.array([room.width(), room.height()]))
        place.moveCenter(self.rect().center() + QPoint(*shift))
        return place

    def _compose(self, moment: Moment, size: QSize) -> np.ndarray:
        """The picture as BGRA. Resizing comes first, so that lines are sharp and cheap."""
        shown = self._studio.preferences
        backdrop = np.array([[colour("floor").getRgb()[2::-1]]], np.uint8)
        picture = backdrop if moment.image is None else moment.image
        while picture.shape[1] > 2.5 * size.width():  # linear interpolation alone would shimmer
            picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        picture = cv2.resize(picture, (size.width(), size.height()))
        for figure in moment.figures[::-1]:
            draw_overlay(
                picture,
                figure.poses.pixels if shown.skeleton else None,
                hands=figure.poses.hand_pixels[figure.poses.hands_seen & shown.skeleton],
                face=figure.sighting.face_points[0] if shown.skeleton else None,
                mask=figure.mask if shown.mask else None,
                window=figure.sighting.window[0] if shown.box else None,
                landmarks=figure.sighting.points[0] if shown.landmarks else None,
                scale=size.width() / moment.camera.width,
            )
        if self._studio.mirrored:
            picture = cv2.flip(picture, 1)
        return cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA)

    def _draw_number(self, painter: QPainter, place: QRect, figure: Figure, chosen: bool) -> None:
        assert self.moment
        neck, head = figure.poses.pixels[[BODY.index["Neck"], BODY.index["Head"]]]
        crown = head - [0, _HEAD * np.linalg.norm(head - neck)]
        x, y = crown * place.width() / self.moment.camera.width
        x = place.width() - x if self._studio.mirrored else x
        draw_number(painter, np.array([place.left() + x, place.top() + y]), figure.person, chosen)

    def _draw_recording(self, painter: QPainter, place: QRect, elapsed: float) -> None:
        if elapsed >= 0:
            corner = QPointF(place.left() + 66, place.top() + 24)
            draw_pill(painter, corner, f"● REC {clock(int(elapsed), 0)}", _WHITE, colour("alarm"))
            return
        # In the corner, so that whoever is getting into place can see themselves.
        radius = min(place.width(), place.height()) / 5
        disc = QRectF(place.left() + 12, place.top() + 12, 2 * radius, 2 * radius)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(_SHADE)
        painter.drawEllipse(disc)
        painter.setPen(_WHITE)
        set_font(painter, max(int(1.2 * radius), 1), bold=True)
        painter.drawText(disc, CENTRED, str(math.ceil(-elapsed)))
