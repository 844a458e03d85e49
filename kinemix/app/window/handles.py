"""Dragging joints and clicking limbs, in the picture and in 3D alike."""

from typing import Protocol

import numpy as np
from PyQt5.QtCore import QEvent, QObject, QPointF, Qt
from PyQt5.QtGui import QColor, QMouseEvent, QPainter, QPolygonF
from PyQt5.QtWidgets import QApplication, QWidget

import kinemix
from kinemix import BODY, Poses
from kinemix.app.studio.doubt import DOUBTFUL, limb_doubt
from kinemix.app.studio.moment import Moment
from kinemix.app.studio.studio import Studio
from kinemix.app.window.canvas import pen
from kinemix.app.window.theme import colour
from kinemix.toolkit import CHAINS, LIMB_NAMES, limb_of

_JOINTS = np.r_[CHAINS[:, 1:].ravel(), BODY.index["Head"], BODY.index["Hips"]]
_GLOW = 7, 20  # pixels: the least and the greatest width of the glow around a limb
_GRIP = 9  # pixels from a joint or a bone within which the pointer is on it


class Editable(Protocol):
    """A view in which a pose can be corrected."""

    moment: Moment | None

    def places(self, poses: Poses) -> np.ndarray:
        """Where the joints [J, 2] are in the view."""

    def move_to(self, frame: int, joint: int, poses: Poses, place: np.ndarray) -> kinemix.Move:
        """The edit that puts a joint of `poses` at a `place` [2] in the view."""


class Handles(QObject):
    """Takes the mouse events that fall on a joint or a limb, and leaves the rest to its view."""

    def __init__(self, studio: Studio, view: QWidget) -> None:
        super().__init__(view)
        self._studio, self._widget = studio, view
        self._view: Editable = view
        self._cursor = view.cursor()
        self._joint: int | None = None  # under the pointer, or in hand
        self._limb: int | None = None
        self._grip: tuple[int, Poses, np.ndarray] | None = None  # frame, poses and place of a press
        self._dragging = False
        view.setMouseTracking(True)
        view.installEventFilter(self)

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.Leave:
            self._widget.update()
        if not isinstance(event, QMouseEvent):
            return False
        place = np.array([event.localPos().x(), event.localPos().y()])
        if self._grip:
            if kind == QEvent.Type.MouseMove:
                self._drag(place)
            elif kind == QEvent.Type.MouseButtonRelease:
                self._release()
            self._studio.tasks.wake()
            return True
        if kind == QEvent.Type.MouseMove and not event.buttons():
            self._point(place)
            return True
        pressed = (
            kind == QEvent.Type.MouseButtonPress and event.button() == Qt.MouseButton.LeftButton
        )
        return pressed and self._press(place)

    def draw_doubt(self, painter: QPainter, opacity: float = 1.0) -> None:
        """A glow around each doubtful limb of a replay, and around the one that is picked."""
        moment, editor = self._view.moment, self._studio.editor
        if not (editor and moment and moment.figure):
            return
        poses = moment.figure.poses
        places, doubts = self._view.places(poses), limb_doubt(poses, moment.figure.skeleton.scale)
        size = np.linalg.norm(places[1:] - places[BODY.parents[1:]], axis=1).sum()
        for limb, chain in enumerate(CHAINS):
            picked = editor.offer and editor.offer.limb == LIMB_NAMES[limb]
            if picked or (limb == self._limb and self._joint is None and self._shown):
                ink = colour("text", 0.4 * opacity)
            elif doubts[limb] >= DOUBTFUL and not (editor.held or editor.offer):
                ink = colour("doubt", (0.3 + 0.35 * doubts[limb]) * opacity)
            else:
                continue
            painter.setPen(pen(ink, float(np.clip(size / 22, *_GLOW))))
            painter.drawPolyline(QPolygonF([QPointF(*place) for place in places[chain]]))

    def draw(self, painter: QPainter) -> None:
        """A ring on each joint that can be dragged, while the pointer is in the view."""
        if (poses := self._poses) and self._shown:
            for joint, place in zip(_JOINTS, self._view.places(poses)[_JOINTS], strict=True):
                radius = 6 if joint == self._joint else 3.5
                painter.setPen(pen(QColor(12, 14, 18), 1.2))
                painter.setBrush(colour("accent") if joint == self._joint else QColor("white"))
                painter.drawEllipse(QPointF(*place), radius, radius)

    @property
    def _poses(self) -> Poses | None:
        """What can be edited in the view."""
        moment, editor = self._view.moment, self._studio.editor
        return moment.figure.poses if editor and editor.track and moment and moment.figure else None

    @property
    def _shown(self) -> bool:
        replay = self._studio.replay
        paused = replay is not None and not replay.playhead.playing
        return self._grip is not None or (paused and self._widget.underMouse())

    def _point(self, place: np.ndarray) -> None:
        self._joint = self._limb = None
        if poses := self._poses:
            places = self._view.places(poses)
            joints = np.linalg.norm(places[_JOINTS] - place, axis=1)
            limbs = _from_segments(place, places[CHAINS[:, :-1]], places[CHAINS[:, 1:]]).min(1)
            if joints.min() <= _GRIP:
                self._joint = int(_JOINTS[joints.argmin()])
                self._limb = limb_of(self._joint)
            elif limbs.min() <= _GRIP:
                self._limb = int(limbs.argmin())
            self._widget.update()
        on_limb = self._cursor if self._limb is None else Qt.CursorShape.PointingHandCursor
        self._widget.setCursor(on_limb if self._joint is None else Qt.CursorShape.SizeAllCursor)

    def _press(self, place: np.ndarray) -> bool:
        self._point(place)
        editor, moment, poses = self._studio.editor, self._view.moment, self._poses
        if editor and moment and poses and (self._joint, self._limb) != (None, None):
            self._grip = editor.stop_at(moment.time), poses, place
        return self._grip is not None

    def _drag(self, place: np.ndarray) -> None:
        editor = self._studio.editor
        if not (self._grip and editor and self._joint is not None):
            return
        frame, poses, pressed = self._grip
        if self._dragging and not editor.held:
            return  # Esc has let it go
        if editor.held or np.abs(place - pressed).sum() >= QApplication.startDragDistance() / 2:
            editor.held, self._dragging = self._view.move_to(frame, self._joint, poses, place), True

    def _release(self) -> None:
        grip, self._grip, editor = self._grip, None, self._studio.editor
        dragged, self._dragging = self._dragging, False
        if editor and dragged:
            editor.drop()
        elif editor and grip and self._limb is not None:
            editor.find_alternatives(grip[0], LIMB_NAMES[self._limb])


def _from_segments(point: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The distances [...] of a point from segments [..., 2]."""
    spans = ends - starts
    shares = np.clip(((point - starts) * spans).sum(-1) / ((spans**2).sum(-1) + 1e-9), 0, 1)
    return np.linalg.norm(starts + shares[..., None] * spans - point, axis=-1)
