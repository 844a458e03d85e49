"""The 3D view as a picture, drawn in software so that it needs no display."""

import cv2
import numpy as np
from numba import njit

from kinemix.core.body.mannequin import TRIM, Mannequin
from kinemix.core.body.rotations import from_vector, unit
from kinemix.core.body.skeleton import Skeleton
from kinemix.core.camera import Camera
from kinemix.core.formats.overlay import draw_skeleton
from kinemix.core.scene.poses import Poses

_SKY, _GRID, _SHADOW = (44, 37, 33), (84, 75, 70), (30, 25, 22)  # BGR
_ASIDE, _ABOVE = 0.7, 0.22  # radians from the real camera's view, so that depth shows
_DISTANCE = 2.6  # in statures
_FOLLOWING = 0.4  # seconds by which the view trails the person
_LIGHT = unit(np.array([-0.4, -0.7, -0.6]))  # towards it, in the view's frame
_FINE = 2  # samples of the figure per pixel, each way


class ScenePicture:
    """Square pictures of one person, from a camera that glides after them."""

    def __init__(self, skeleton: Skeleton, side: int, towards: np.ndarray) -> None:
        """`towards` [3] is the way that the real camera looks at the person."""
        self._mannequin = Mannequin.of(skeleton)
        self._stature = skeleton.stature
        self._camera = Camera(side, side, 1.85 * side)
        heading = np.arctan2(towards[0], towards[2]) + _ASIDE
        turn = from_vector(np.array([0, heading, 0])) @ from_vector(np.array([_ABOVE, 0, 0]))
        self._axes = turn * [-1, -1, 1]  # columns: right, down and away
        self._empty = np.full((side, side, 3), _SKY, np.uint8)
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
        return picture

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
            cv2.polylines(picture, list(pixels), False, _GRID, 1, cv2.LINE_AA, 4)

    def _draw_alternatives(self, picture: np.ndarray, poses: Poses) -> None:
        for joints, weight in zip(poses.hypotheses[1:], poses.weights[1:].tolist(), strict=True):
            if weight > 0.02:
                pixels, width = self._camera.project(self._seen(joints)), len(picture) // 240
                patch, low = _around(picture, pixels, 2 * width)
                layer = patch.copy()
                draw_skeleton(layer, pixels - low, width)
                opacity = min(1.5 * weight + 0.15, 0.85)
                patch[:] = cv2.addWeighted(layer, opacity, patch, 1 - opacity, 0)

    def _fill(self, picture: np.ndarray, vertices: np.ndarray, colours: np.ndarray) -> None:
        seen = self._seen(vertices)
        pixels = self._camera.project(seen)
        patch, low = _around(picture, pixels, 1)
        fine = cv2.resize(patch, None, fx=_FINE, fy=_FINE, interpolation=cv2.INTER_NEAREST)
        points = np.column_stack([(pixels - low) * _FINE, seen[:, 2], colours])
        _rasterise(fine, points, self._mannequin.faces)
        patch[:] = cv2.resize(fine, patch.shape[1::-1], interpolation=cv2.INTER_AREA)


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
