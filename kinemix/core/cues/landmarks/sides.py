"""Undoing the network's front/back mistakes, which swap left and right when the face is hidden."""

import numpy as np

from kinemix.core.descriptors.landmarks import HIPS, SHOULDERS
from kinemix.models.smoother import decode

MIRROR = np.array([0, 4, 5, 6, 1, 2, 3, *((np.arange(26) ^ 1) + 7)])
# The cost of a second spent contradicting the network. A real spin passes through profile, where
# swapping gains nothing, so only sudden reversals are worth that.
_DISTRUST = 45.0


def _links(before: np.ndarray, after: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
    """Log potentials [..., 2, 2] of keeping or swapping each of two sets of landmarks."""
    a, b = (_breadth(points) for points in (before, after))
    gain = 4 * (a * b).sum((-1, -2)) / np.maximum(elapsed, 0.06)
    return gain[..., None, None] * np.eye(2)


def _breadth(points: np.ndarray) -> np.ndarray:
    """Right to left [..., 2, 2] at shoulders and hips; about 1 together when seen squarely."""
    pairs = points[..., [SHOULDERS, HIPS], :2]
    across = pairs[..., 0, :] - pairs[..., 1, :]
    trunk = np.linalg.norm(pairs[..., 0, :, :].mean(-2) - pairs[..., 1, :, :].mean(-2), axis=-1)
    size = np.maximum(0.75 * trunk, np.linalg.norm(across, axis=(-1, -2)))
    return across / (size[..., None, None] + 1e-6)


def untangle(times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Landmarks [K, 33, 3] at `times` [K], with the likeliest sides over the whole run."""
    steps = np.diff(times, prepend=times[0] - 0.1)
    evidence = np.column_stack([0 * steps, -_DISTRUST * steps])
    swapped = decode(evidence, _links(np.roll(points, 1, 0), points, steps))[0] == 1
    return np.where(swapped[:, None, None], points[:, MIRROR], points)


class Sides:
    """The same choice without look-ahead."""

    def __init__(self, time: float, points: np.ndarray) -> None:
        self._time, self._points, self._scores = time, points, np.array([0, -0.1 * _DISTRUST])

    def step(self, time: float, points: np.ndarray) -> np.ndarray:
        elapsed = time - self._time
        links = _links(self._points, points, np.array(elapsed))
        self._scores = (self._scores[:, None] + links).max(0) - [0, _DISTRUST * elapsed]
        self._time, self._points, self._scores = time, points, self._scores - self._scores.max()
        return points[MIRROR] if self._scores.argmax() else points
