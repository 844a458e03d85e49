"""The 3D view as a picture, drawn in software so that it needs no display."""

from collections.abc import Sequence

import cv2
import numpy as np
from numba import njit

from kinemix.core.body.mannequin import TRIM
from kinemix.core.body.rotations import from_vector, unit
from kinemix.core.formats.figure import FAINTEST, NEAR, Figure, Lens, floor_lines
from kinemix.core.formats.overlay import draw_skeleton

_SKY, _GRID, _SHADOW = np.array([(44, 37, 33), (92, 83, 78), (34, 28, 25)])  # BGR
_ASIDE, _ABOVE = 0.7, 0.22  # radians from the real camera's view, so that depth shows
_FOCAL = 1.85  # sides of the picture
_DISTANCE = 2.6  # statures from one person; a group is seen from further
_FOLLOWING, _LAG = 0.4, 0.4  # seconds by which the view trails the people, and metres at most
_LIGHT = unit(np.array([-0.4, -0.7, -0.6]))  # towards it, in the view's frame
_FINE = 2  # samples of the figure per pixel, each way
_SHADES = 4  # of the floor's lines
_SHIFT = 4  # OpenCV draws at fractions of a pixel with this many bits
_CIRCLE = np.array([[np.cos(a), 0, np.sin(a)] for a in np.arange(20) * np.pi / 10])


class ScenePicture:
    """Square pictures of the people, from a camera that glides after them."""

    def __init__(self, side: int) -> None:
        self._empty = np.full((side, side, 3), _SKY, np.uint8)
        self._axes = np.diag([1.0, -1, -1])  # columns: right, down and away
        self._aim = np.array([0, 0.9, 0, 4.5])  # the target, and the distance from it
        self._time, self._shot = 0.0, -1

    def draw(self, time: float, shot: int, figures: Sequence[Figure]) -> np.ndarray:
        """A BGR picture of the floor and of each figure with its other hypotheses."""
        if figures:
            self._follow(time, shot, figures)
        picture, target = self._empty.copy(), self._aim[:3]
        eye, side = target - self._aim[3] * self._axes[:, 2], len(picture)
        lens = Lens(eye, self._axes, _FOCAL * side, np.full(2, side / 2))
        depths = [lens.project(figure.poses.joints)[1].min() for figure in figures]
        shown = [figures[index] for index in np.argsort(depths)[::-1] if depths[index] > NEAR]
        for centre, radius in (shadow for figure in shown for shadow in figure.shadows()[1:]):
            outline = _fixed(lens.project(centre + 0.7 * radius * _CIRCLE)[0])
            cv2.fillConvexPoly(picture, outline, _SHADOW.tolist(), cv2.LINE_AA, _SHIFT)
        for shade, lines in enumerate(floor_lines(lens, target, _SHADES), 1):
            ink = (_SKY + (_GRID - _SKY) * shade / _SHADES).tolist()
            cv2.polylines(picture, list(_fixed(lines)), False, ink, 1, cv2.LINE_AA, _SHIFT)
        for figure in shown:
            _draw_ghosts(picture, figure, lens)
            _draw_mannequin(picture, figure, lens)
        return picture

    def _follow(self, time: float, shot: int, figures: Sequence[Figure]) -> None:
        stature = max(figure.skeleton.stature for figure in figures)
        hips = np.array([figure.poses.joints[0] for figure in figures])
        middle = (hips.min(0) + hips.max(0)) / 2
        distance = _DISTANCE * (stature + 0.8 * np.linalg.norm(hips - middle, axis=1).max())
        aim = np.array([*(middle * [1, 0.3, 1] + [0, 0.35 * stature, 0]), distance])
        if shot != self._shot:
            towards = figures[0].poses.view[:, 2]
            heading = np.array([0, np.arctan2(towards[0], towards[2]) + _ASIDE, 0])
            self._axes = from_vector(heading) @ from_vector(np.array([_ABOVE, 0, 0])) * [-1, -1, 1]
            self._aim, self._shot = aim, shot
        behind = (self._aim - aim) * np.exp((self._time - time) / _FOLLOWING)
        most = _LAG if len(figures) == 1 else distance
        self._aim, self._time = aim + np.clip(behind, -most, most), time


def _draw_ghosts(picture: np.ndarray, figure: Figure, lens: Lens) -> None:
    for joints, opacity in zip(figure.poses.hypotheses, figure.ghosts().tolist(), strict=True):
        if opacity > FAINTEST:
            pixels, width = lens.project(joints)[0], len(picture) // 240
            patch, low = _around(picture, pixels, 2 * width)
            layer = patch.copy()
            draw_skeleton(layer, pixels - low, width, outlined=False)
            patch[:] = cv2.addWeighted(layer, 0.8 * opacity, patch, 1 - 0.8 * opacity, 0)


def _draw_mannequin(picture: np.ndarray, figure: Figure, lens: Lens) -> None:
    mannequin, vertices, normals = figure.mesh()
    light = 0.42 + 0.62 * np.maximum(normals @ (lens.axes @ _LIGHT), 0)
    light += 0.35 * (mannequin.paint == TRIM)  # or it is lost against the sky
    colours = np.minimum(mannequin.colours[:, ::-1] * 255 * light[:, None], 255)
    pixels, depths = lens.project(vertices)
    patch, low = _around(picture, pixels, 1)
    fine = cv2.resize(patch, None, fx=_FINE, fy=_FINE, interpolation=cv2.INTER_NEAREST)
    _rasterise(fine, np.column_stack([(pixels - low) * _FINE, depths, colours]), mannequin.faces)
    patch[:] = cv2.resize(fine, patch.shape[1::-1], interpolation=cv2.INTER_AREA)


def _fixed(pixels: np.ndarray) -> np.ndarray:
    return (pixels.clip(-2e4, 2e4) * (1 << _SHIFT)).astype(np.int32)


def _around(picture: np.ndarray, pixels: np.ndarray, margin: int) -> tuple[np.ndarray, np.ndarray]:
    """The part of a square `picture` that holds `pixels` [P, 2], and its corner."""
    box = np.array([pixels.min(0) - margin, pixels.max(0) + margin])
    low, high = np.clip(box, 0, len(picture) - 1).astype(int)
    return picture[low[1] : high[1] + 1, low[0] : high[0] + 1], low


@njit(cache=True, nogil=True, error_model="numpy")
def _rasterise(picture: np.ndarray, points: np.ndarray, faces: np.ndarray) -> None:
    """Fill the triangles that face the viewer. `points` [V, 6] are x, y, depth and colour."""
    height, width = picture.shape[:2]
    depth = np.full((height, width), np.inf, np.float32)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        x0, y0 = points[a, 0], points[a, 1]
        bx, by, cx, cy = points[b, 0] - x0, points[b, 1] - y0, points[c, 0] - x0, points[c, 1] - y0
        inverse = 1 / (bx * cy - by * cx)
        if not -np.inf < inverse < 0:
            continue
        top, bottom = max(y0 + min(0, by, cy), 0), min(y0 + max(0, by, cy) + 1, height)
        du, dv = cy * inverse, -by * inverse  # what a step to the right adds to b's and c's shares
        for y in range(int(top), int(bottom)):
            u0, v0 = (y0 - y) * cx * inverse - x0 * du, (y - y0) * bx * inverse - x0 * dv
            left, right = 0.0, width - 1.0
            for share, slope in ((u0, du), (v0, dv), (1 - u0 - v0, -du - dv)):
                if slope > 0:
                    left = max(left, -share / slope)
                elif slope < 0:
                    right = min(right, -share / slope)
                elif share < 0:
                    right = -1.0
            for x in range(int(np.ceil(min(left, width))), int(max(right, -1) + 1)):
                u, v = u0 + x * du, v0 + x * dv
                w = 1 - u - v
                z = w * points[a, 2] + u * points[b, 2] + v * points[c, 2]
                if z < depth[y, x]:
                    depth[y, x] = z
                    for i in range(3, 6):
                        picture[y, x, i - 3] = (
                            w * points[a, i] + u * points[b, i] + v * points[c, i]
                        )
