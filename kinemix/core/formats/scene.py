"""The 3D view as a picture, drawn in software so that it needs no display."""

import cv2
import numba
import numpy as np

from kinemix.core.body import skeleton
from kinemix.core.body.mannequin import TRIM, Mannequin
from kinemix.core.body.rotations import from_vector, unit
from kinemix.core.camera import Camera
from kinemix.core.overlay import draw_skeleton
from kinemix.core.tracking.poses import Poses

_SKY, _GRID, _SHADOW = (44, 37, 33), (84, 75, 70), (30, 25, 22)  # BGR
_ASIDE, _ABOVE = 0.7, 0.22  # radians from the real camera's view, so that depth shows
_DISTANCE = 2.6  # in statures
_FOLLOWING = 0.4  # seconds by which the view trails the person
_LIGHT = unit(np.array([-0.4, -0.7, -0.6]))  # towards it, in the view's frame
_FINE = 2  # pixels drawn per pixel kept, each way


class Scene:
    """Square pictures of one person, from a camera that glides after them."""

    def __init__(self, offsets: np.ndarray, side: int, towards: np.ndarray) -> None:
        """`towards` [3] is the way that the real camera looks at the person."""
        self._mannequin = Mannequin.of(offsets)
        self._stature = float(skeleton.stature(offsets))
        self._camera = Camera(side * _FINE, side * _FINE, 1.85 * side * _FINE)
        heading = np.arctan2(towards[0], towards[2]) + _ASIDE
        turn = from_vector(np.array([0, heading, 0])) @ from_vector(np.array([_ABOVE, 0, 0]))
        self._axes = turn * [-1, -1, 1]  # columns: right, down and away
        self._empty = np.full((side * _FINE, side * _FINE, 3), _SKY, np.uint8)
        self._target = np.zeros(3)
        self._time = -np.inf

    def draw(self, time: float, poses: Poses, tracked: bool) -> np.ndarray:
        """A BGR picture of the floor and, if the frame is `tracked`, the five hypotheses."""
        centre = poses.joints[0] * [1, 0.3, 1] + [0, 0.35 * self._stature, 0]
        self._target = centre + (self._target - centre) * np.exp((self._time - time) / _FOLLOWING)
        self._target = centre + np.clip(self._target - centre, -0.4, 0.4)
        self._time = time
        picture = self._empty.copy()
        self._draw_floor(picture)
        if tracked:
            vertices, normals = self._mannequin.pose(poses.joints, poses.rotations)
            self._fill(picture, vertices * [1, 0, 1], np.full_like(vertices, _SHADOW))
            self._draw_alternatives(picture, poses)
            light = 0.42 + 0.62 * np.maximum(normals @ self._axes @ _LIGHT, 0)
            light += 0.35 * (self._mannequin.paint == TRIM)  # or it is lost against the sky
            colours = self._mannequin.colours[:, ::-1] * 255 * light[:, None]
            self._fill(picture, vertices, np.minimum(colours, 255))
        return cv2.resize(picture, None, fx=1 / _FINE, fy=1 / _FINE, interpolation=cv2.INTER_AREA)

    def _seen(self, points: np.ndarray) -> np.ndarray:
        return (points - self._target) @ self._axes + [0, 0, _DISTANCE * self._stature]

    def _draw_floor(self, picture: np.ndarray) -> None:
        """A disc of half-metre squares, fixed to the world."""
        radius = 1.5 * self._stature
        for across, along in ((0, 2), (2, 0)):
            lines = np.round(self._target[across] * 2) / 2 + np.arange(-8, 9) / 2
            squares = radius**2 - (lines - self._target[across]) ** 2
            ends = np.zeros((np.count_nonzero(squares > 0), 2, 3))
            ends[..., across] = lines[squares > 0, None]
            ends[..., along] = self._target[along] + np.sqrt(squares[squares > 0, None]) * [-1, 1]
            pixels = (self._camera.project(self._seen(ends)) * 16).astype(np.int32)
            cv2.polylines(picture, list(pixels), False, _GRID, _FINE, cv2.LINE_8, 4)

    def _draw_alternatives(self, picture: np.ndarray, poses: Poses) -> None:
        for joints, weight in zip(poses.hypotheses[1:], poses.weights[1:].tolist(), strict=True):
            if weight > 0.02:
                pixels, width = self._camera.project(self._seen(joints)), len(picture) // 200
                box = np.array([pixels.min(0) - 2 * width, pixels.max(0) + 2 * width])
                low, high = np.clip(box, 0, len(picture) - 1).astype(int)
                patch = picture[low[1] : high[1] + 1, low[0] : high[0] + 1]
                layer = patch.copy()
                draw_skeleton(layer, pixels - low, width)
                opacity = min(1.5 * weight + 0.15, 0.85)
                patch[:] = cv2.addWeighted(layer, opacity, patch, 1 - opacity, 0)

    def _fill(self, picture: np.ndarray, vertices: np.ndarray, colours: np.ndarray) -> None:
        seen = self._seen(vertices)
        points = np.column_stack([self._camera.project(seen), seen[:, 2], colours])
        depth = np.full(picture.shape[:2], np.inf, np.float32)
        _rasterise(picture, depth, points, self._mannequin.faces)


@numba.njit(cache=True, nogil=True)
def _rasterise(
    picture: np.ndarray, depth: np.ndarray, points: np.ndarray, faces: np.ndarray
) -> None:
    """Fill the triangles that face the viewer. `points` [V, 6] are x, y, depth and colour."""
    height, width = depth.shape
    for face in faces:
        a, b, c = points[face[0]], points[face[1]], points[face[2]]
        area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
        if not area < 0:
            continue
        left, right = max(min(a[0], b[0], c[0]), 0), min(max(a[0], b[0], c[0]) + 1, width)
        top, bottom = max(min(a[1], b[1], c[1]), 0), min(max(a[1], b[1], c[1]) + 1, height)
        for y in range(int(top), int(bottom)):
            for x in range(int(left), int(right)):
                u = ((x - a[0]) * (c[1] - a[1]) - (y - a[1]) * (c[0] - a[0])) / area
                v = ((b[0] - a[0]) * (y - a[1]) - (b[1] - a[1]) * (x - a[0])) / area
                w = 1 - u - v
                z = w * a[2] + u * b[2] + v * c[2]
                if min(u, v, w) >= 0 and z < depth[y, x]:
                    depth[y, x] = z
                    for i in range(3):
                        picture[y, x, i] = w * a[3 + i] + u * b[3 + i] + v * c[3 + i]
