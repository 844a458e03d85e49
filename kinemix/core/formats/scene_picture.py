"""The 3D view as a picture, drawn in software so that it needs no display."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np

from kinemix.core.body.mannequin import PALETTE, TRIM
from kinemix.core.body.rotations import from_vector, unit
from kinemix.core.formats.figure import FAINTEST, NEAR, Figure, Lens, floor_lines
from kinemix.core.formats.overlay import SHIFT, draw_bones, fixed
from kinemix.core.formats.triangles import TONES, draw_triangles

Stroke = Callable[[np.ndarray], object]  # draws something on a picture

_SKY, _GRID, _SHADOW = np.array([(44, 37, 33), (92, 83, 78), (34, 28, 25)])  # BGR
_ASIDE, _ABOVE = 0.7, 0.22  # radians from the real camera's view, so that depth shows
_FOCAL = 1.85  # sides of the picture
_DISTANCE = 2.6  # statures from one person; a group is seen from further
# Metres that the people may move before the view follows. A still floor costs nothing to encode.
_SLACK = 0.2
_FOLLOWING, _LAG = 0.4, 0.06  # seconds by which the view trails, and at most in its distances
_ROOM = 1.4  # times its radius that a group is given, since its nearest member looks larger
_LIGHT = unit(np.array([-0.4, -0.7, -0.6]))  # towards it, in the view's frame
_LEVELS = TONES // len(PALETTE)  # of light on each paint
_SHADES = 4  # of the floor's lines
_SMOOTH: dict[str, Any] = {"lineType": cv2.LINE_AA, "shift": SHIFT}
_CIRCLE = np.array([[np.cos(a), 0, np.sin(a)] for a in np.arange(20) * np.pi / 10])


class ScenePicture:
    """Square pictures of the people, from a camera that glides after them."""

    def __init__(self, side: int) -> None:
        self._empty = np.full((side, side, 3), _SKY, np.uint8)
        self._axes = np.diag([1.0, -1, -1])  # columns: right, down and away
        self._aim = np.array([0, 0.9, 0, 4.5])  # the target, and the distance from it
        self._time, self._shot = 0.0, -1

    def plan(self, time: float, shot: int, figures: Sequence[Figure]) -> list[Stroke]:
        """What draws the floor, and each figure with its other hypotheses, on a BGR picture."""
        if figures:
            self._follow(time, shot, figures)
        target, side = self._aim[:3], len(self._empty)
        eye = target - self._aim[3] * self._axes[:, 2]
        lens = Lens(eye, self._axes, _FOCAL * side, np.full(2, side / 2))
        depths = [lens.project(figure.poses.joints)[1].min() for figure in figures]
        shown = [figures[index] for index in np.argsort(depths)[::-1] if depths[index] > NEAR]
        strokes: list[Stroke] = [partial(np.copyto, src=self._empty)]
        for centre, radius in (shadow for figure in shown for shadow in figure.shadows()[1:]):
            outline = fixed(lens.project(centre + 0.7 * radius * _CIRCLE)[0])
            strokes.append(
                partial(cv2.fillConvexPoly, points=outline, color=_SHADOW.tolist(), **_SMOOTH)
            )
        # The faintest lines are the most, and an encoder would only smear them.
        for shade, lines in enumerate(floor_lines(lens, target, _SHADES)[1:], 2):
            ink = (_SKY + (_GRID - _SKY) * shade / _SHADES).tolist()
            strokes.append(
                partial(cv2.polylines, pts=fixed(lines), isClosed=False, color=ink, **_SMOOTH)
            )
        for figure in shown:
            strokes += [*_ghosts(figure, lens, side // 240), _mannequin(figure, lens)]
        return strokes

    def _follow(self, time: float, shot: int, figures: Sequence[Figure]) -> None:
        stature = max(figure.skeleton.stature for figure in figures)
        hips = np.array([figure.poses.joints[0] for figure in figures])
        middle = (hips.min(0) + hips.max(0)) / 2
        distance = _DISTANCE * (stature + _ROOM * np.linalg.norm(hips - middle, axis=1).max())
        # It sinks a little with a squat, and rises all the way with a climb.
        height = max(0.3 * middle[1] + 0.35 * stature, middle[1] - 0.15 * stature)
        aim = np.array([middle[0], height, middle[2], distance])
        if shot != self._shot:
            towards = figures[0].poses.view[:, 2]
            heading = np.array([0, np.arctan2(towards[0], towards[2]) + _ASIDE, 0])
            self._axes = from_vector(heading) @ from_vector(np.array([_ABOVE, 0, 0])) * [-1, -1, 1]
            self._aim, self._shot = aim, shot
        aim = np.clip(self._aim, aim - _SLACK, aim + _SLACK)
        behind = (self._aim - aim) * np.exp((self._time - time) / _FOLLOWING)
        most = _LAG * distance
        self._aim, self._time = aim + np.clip(behind, -most, most), time


def _ghosts(figure: Figure, lens: Lens, width: int) -> Iterator[Stroke]:
    """Each is mixed with the sky instead of what is behind it, which needs no second layer."""
    opacities = figure.ghosts()
    for ghost in np.argsort(opacities):
        if opacities[ghost] > FAINTEST:
            colours = _SKY + 0.8 * opacities[ghost] * (PALETTE[:, ::-1] - _SKY)
            pixels = lens.project(figure.poses.hypotheses[ghost])[0]
            yield partial(draw_bones, pixels=pixels, width=width, colours=colours.tolist())


def _mannequin(figure: Figure, lens: Lens) -> Stroke:
    mannequin, vertices, normals = figure.mesh()
    lit = np.maximum(normals @ (lens.axes @ _LIGHT), 0)
    # Half a level of margin, so that rounding never reaches the next paint's tones.
    tones = mannequin.paint * _LEVELS + 0.5 + lit * (_LEVELS - 1)
    points = np.column_stack([*lens.project(vertices), tones])
    return partial(draw_triangles, points=points, faces=mannequin.faces, colours=_COLOURS)


def _colours() -> np.ndarray:
    """[TONES, 3] BGR: each paint of the palette, from unlit to fully lit."""
    light = np.tile(np.linspace(0.42, 1.04, _LEVELS), (len(PALETTE), 1))
    light[TRIM] += 0.35  # or it is lost against the sky
    return (
        np.minimum(PALETTE[:, None, ::-1] * light[..., None], 255).astype(np.uint8).reshape(-1, 3)
    )


_COLOURS = _colours()
