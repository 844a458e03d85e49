"""The 3D view: floor, trail, ghosts, the solid figure and its uncertainty."""

from time import perf_counter

import numpy as np
from PyQt5.QtCore import QPoint, QPointF, Qt
from PyQt5.QtGui import QColor, QMouseEvent, QPainter, QRadialGradient, QWheelEvent

from kinemix import BODY, KinemixError, Move, Poses, Status
from kinemix.app.studio import doubt
from kinemix.app.studio.moment import Moment
from kinemix.app.studio.orbit import Orbit
from kinemix.app.studio.studio import Studio
from kinemix.app.window.canvas import (
    SIDES,
    Canvas,
    draw_number,
    draw_pill,
    draw_sticks,
    lines,
    pen,
    set_font,
)
from kinemix.app.window.controls import percent
from kinemix.app.window.figure_renderer import FigureRenderer
from kinemix.app.window.handles import Handles
from kinemix.app.window.theme import colour
from kinemix.toolkit import (
    ANKLES,
    ELBOWS,
    FAINTEST,
    KNEES,
    NEAR,
    SAME_POSE,
    WRISTS,
    Figure,
    Lens,
    departures,
    floor_lines,
)

_SHADES = 6
_PYRAMID, _SIGNPOST = 0.3, 1.1  # metres: the depth of a drawn camera, and the way to its label
_LIVE_SHARE = 0.35  # of the time that drawing a character may take from live tracking
_UNCERTAIN = np.r_[ELBOWS, WRISTS, KNEES, ANKLES, BODY.index["Head"]]


class SceneView(Canvas):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.orbit = Orbit()
        self.moment: Moment | None = None
        self.highlighted = 0  # the rank of the hypothesis under the pointer
        self.missing = ""  # why there is no solid figure
        self._studio, self._message, self._grip = studio, "", QPoint()
        self._character = studio.character.loaded
        self._drawn = 0.0  # when the latest moment was taken up
        self._others = False  # whether anybody else is drawn
        try:
            self._renderer: FigureRenderer | None = FigureRenderer()
        except KinemixError as error:
            self._renderer, self.missing = None, str(error)
        self.setMinimumSize(260, 200)
        self.setAccessibleName("3D view")
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self._handles = Handles(studio, self)

    def show_moment(self, moment: Moment | None) -> None:
        message, task = "", self._studio.tasks.shown
        if (character := self._studio.character.loaded) is not self._character:
            self._character = character
            self.orbit.fit(character.skin.tallness if character else 1.0)
            self.update()
        if moment is None or moment.status is None:
            message = f"{task.text.rstrip('.')}…" if task else "Not tracking"
        elif moment.status == Status.SOMEBODY_ELSE:
            message = ""  # for one frame, so words would only flash
        elif not moment.figures:
            message = task.text if task and not self._studio.replay else "Nobody is tracked"
        figure = moment.figure if moment else None
        others = moment.others if moment else ()
        early = perf_counter() < self._drawn + self.painting_time / _LIVE_SHARE
        if early and self._character and not self._studio.replay and message == self._message:
            return
        if figure is not self._figure or message != self._message or others or self._others:
            # The view stays put under a joint that is being dragged.
            if moment and moment.figures and not (self._studio.editor and self._studio.editor.held):
                first, *rest = (each.poses for each in moment.figures)
                self.orbit.follow(first, rest)
            self._drawn = perf_counter()
            self.update()
        self.moment, self._message, self._others = moment, message, bool(others)

    def lens(self) -> Lens:
        return self.orbit.lens(self.width(), self.height(), self._studio.mirrored)

    def places(self, poses: Poses) -> np.ndarray:
        return self.lens().project(poses.joints)[0]

    def move_to(self, frame: int, joint: int, poses: Poses, place: np.ndarray) -> Move:
        """The joint stays as far from the viewer as it is."""
        lens = self.lens()
        ray = lens.axes @ np.append((place - lens.centre) / lens.focal, 1)
        position = lens.eye + ray * lens.project(poses.joints[joint])[1]
        return Move(frame, BODY.names[joint], position=tuple(position))

    def draw(self, painter: QPainter) -> None:
        lens, figure, shown = self.lens(), self._figure, self._studio.preferences
        self._draw_floor(painter, lens)
        for number, camera in enumerate(self.moment.cameras if self.moment else (), 1):
            self._draw_camera(painter, lens, camera, number)
        everybody = self.moment.figures if self.moment else ()
        depths = {id(each): lens.project(each.poses.joints)[1].min() for each in everybody}
        visible = [each for each in everybody if depths[id(each)] > NEAR]
        for each in visible:
            for centre, radius in each.shadows():
                _draw_patch(painter, lens, centre, radius, QColor(0, 0, 0, 70))
            if shown.trail:
                self._draw_trail(painter, lens, each.trail)
        selected = figure if figure and depths[id(figure)] > NEAR else None
        labels = self._draw_ghosts(painter, lens, selected) if selected else []
        if selected:
            self._handles.draw_doubt(painter)
        self._draw_bodies(painter, lens, sorted(visible, key=lambda each: -depths[id(each)]))
        if selected:
            if self.highlighted:
                hypothesis = doubt.ranking(selected.poses)[self.highlighted]
                pixels = lens.project(selected.poses.hypotheses[hypothesis])[0]
                draw_sticks(painter, pixels, 0.022 * _metre(lens, selected), colour("ghost"))
            if shown.uncertainty:
                self._draw_uncertainty(painter, lens, selected)
            for place, text in labels:
                draw_pill(painter, place, text, colour("ghost"), colour("sky", 0.85), 11)
            self._handles.draw(painter)
            if not self._character:
                self._draw_legend(painter)
        for each in visible if len(everybody) > 1 else ():
            crown = lens.project(each.poses.joints[BODY.index["Head"]] + [0, 0.22, 0])[0]
            draw_number(painter, crown, each.person, each is figure)
        middle = QPointF(self.rect().center())
        if self._message:
            draw_pill(painter, middle, self._message, colour("muted"), colour("sky"), 14)
        if self.missing:
            top = QPointF(middle.x(), 48)
            draw_pill(painter, top, self.missing, colour("text"), colour("alarm_tint"), 12)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = event.pos()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._grip = event.pos() - self._grip, event.pos()
        right, down = moved.x() * (-1 if self._studio.mirrored else 1), moved.y()
        if event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers():
            self.orbit.turn(-0.4 * right, 0.4 * down)
        else:
            self.orbit.pan(-right / self.height(), -down / self.height())
        self.update()

    def mouseDoubleClickEvent(self, _: QMouseEvent) -> None:
        self.orbit.reset()
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.orbit.zoom(1.001 ** event.angleDelta().y())
        self.update()

    @property
    def _figure(self) -> Figure | None:
        return self.moment.figure if self.moment else None

    def _draw_floor(self, painter: QPainter, lens: Lens) -> None:
        centre = self.orbit.target * [1, 0, 1]
        _draw_patch(painter, lens, centre, 1.8, colour("floor"))
        for shade, pixels in enumerate(floor_lines(lens, centre, _SHADES), 1):
            painter.setPen(pen(colour("muted", 0.07 * shade)))
            painter.drawLines(lines(*pixels.swapaxes(0, 1)))

    def _draw_camera(self, painter: QPainter, lens: Lens, camera: Lens, number: int) -> None:
        """Its pyramid, and a line along the floor towards it, since it is mostly out of sight."""
        corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * camera.centre / camera.focal
        rim = camera.eye + _PYRAMID * np.c_[corners, np.ones(4)] @ camera.axes.T
        centre, below = self.orbit.target * [1, 0, 1], camera.eye * [1, 0, 1]
        mark = centre + (below - centre) * min(
            _SIGNPOST / (np.linalg.norm(below - centre) + 1e-9), 1
        )
        starts = np.vstack([rim, rim, camera.eye, (centre + mark) / 2])
        ends = np.vstack([np.roll(rim, 1, 0), np.tile(camera.eye, (4, 1)), below, mark])
        pixels, depths = lens.project(np.array([starts, ends]))
        painter.setPen(pen(colour("text", 0.55), 1.2))
        painter.drawLines(lines(*pixels[:, (depths > NEAR).all(0)]))
        for pixel, depth in (
            (pixels[0, -2] - [0, 26], depths[0, -2]),
            (pixels[1, -1], depths[1, -1]),
        ):
            if depth > NEAR and self.rect().contains(QPointF(*pixel).toPoint()):
                text = f"Camera {number}"
                draw_pill(painter, QPointF(*pixel), text, colour("muted"), colour("sky", 0.85), 10)
                break

    def _draw_trail(self, painter: QPainter, lens: Lens, trail: np.ndarray) -> None:
        pixels, depths = lens.project(trail[:: -max(len(trail) // 48, 1)] * [1, 0, 1])
        steps = np.flatnonzero((depths[:-1] > NEAR) & (depths[1:] > NEAR))
        for age, part in enumerate(np.array_split(steps, _SHADES)):
            ink = pen(colour("sure", 1 - age / _SHADES), 2.5)
            ink.setCapStyle(Qt.PenCapStyle.FlatCap)
            painter.setPen(ink)
            painter.drawLines(lines(pixels[part], pixels[part + 1]))

    def _draw_bodies(self, painter: QPainter, lens: Lens, figures: list[Figure]) -> None:
        if self._renderer:
            self._renderer.draw(painter, figures, lens, self._character)
            return
        for figure in figures:
            pixels = lens.project(figure.poses.joints)[0]
            draw_sticks(painter, pixels, 0.05 * _metre(lens, figure), colour("text"), sides=True)

    def _draw_ghosts(
        self, painter: QPainter, lens: Lens, figure: Figure
    ) -> list[tuple[QPointF, str]]:
        """Returns their labels, each at the joint that is furthest from the figure on screen."""
        poses = figure.poses
        labels: list[tuple[QPointF, str]] = []
        opacities = figure.ghosts() * self._studio.preferences.ghosts
        pixels = lens.project(poses.hypotheses)[0]
        apart = departures(poses) > SAME_POSE  # other bones would stick out of a character
        for ghost in np.flatnonzero(opacities > FAINTEST):
            ink = colour("ghost", 0.6 * opacities[ghost])
            draw_sticks(
                painter, pixels[ghost], 0.045 * _metre(lens, figure), ink, shown=apart[ghost]
            )
            gaps = np.linalg.norm(pixels[ghost, :, None] - pixels[0], axis=-1).min(1)
            place = QPointF(*pixels[ghost, gaps.argmax()]) - QPointF(0, 16)
            free = all((place - other).manhattanLength() > 44 for other, _ in labels)
            if free and opacities[ghost] > 3 * FAINTEST:
                labels.append((place, percent(poses.weights[ghost])))
        return labels

    def _draw_uncertainty(self, painter: QPainter, lens: Lens, figure: Figure) -> None:
        """The outline of each joint's ellipsoid of two standard deviations."""
        poses = figure.poses
        pixels, depths = lens.project(poses.joints[_UNCERTAIN])
        roots = (lens.axes.T @ poses.view)[:2] * poses.spread[0, _UNCERTAIN, None]
        directions, radii, _ = np.linalg.svd(2 * roots * (lens.focal / depths)[:, None, None])
        painter.setPen(pen(colour("text", 0.45)))
        painter.setBrush(colour("text", 0.08))
        for pixel, (x, y), radius in zip(pixels, directions[..., 0], radii, strict=True):
            painter.save()
            painter.translate(*pixel)
            painter.rotate(np.degrees(np.arctan2(y, x)))
            painter.drawEllipse(QPointF(), *radius)
            painter.restore()

    def _draw_legend(self, painter: QPainter) -> None:
        set_font(painter, 11)
        for x, name, ink in zip((18, 68), ("Left", "Right"), SIDES.values(), strict=True):
            painter.setPen(pen(ink, 8))
            painter.drawPoint(x, self.height() - 17)
            painter.setPen(colour("muted"))
            painter.drawText(x + 9, self.height() - 13, name)


def _metre(lens: Lens, figure: Figure) -> float:
    """In pixels, at the figure's hips."""
    return float(lens.focal / lens.project(figure.poses.joints[0])[1])


def _draw_patch(
    painter: QPainter, lens: Lens, above: np.ndarray, radius: float, ink: QColor
) -> None:
    """A disc on the floor that fades out towards its `radius`, in metres."""
    centre = above * [1, 0, 1]
    pixel, depth = lens.project(centre)
    if depth > NEAR:
        shade = QRadialGradient(0.5, 0.5, 0.5)
        shade.setCoordinateMode(QRadialGradient.ObjectMode)
        shade.setStops([(0, ink), (1, QColor(*ink.getRgb()[:3], 0))])
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(shade)
        slant = abs(lens.eye[1]) / np.linalg.norm(lens.eye - centre)
        painter.drawEllipse(QPointF(*pixel), *np.array([1, slant]) * radius * lens.focal / depth)
