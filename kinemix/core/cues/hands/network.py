"""The hand landmark network, and the crops that it expects.

A crop is a matrix [2, 3] from the unit square to pixels, with the fingers pointing up in it.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from kinemix.core.body.hand import POINT_COUNT
from kinemix.core.body.rotations import unit
from kinemix.core.cues.landmarks.litert import Network

# The crops that the network was trained on, as MediaPipe's graphs cut them.
_FRAMING = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]  # the points whose box gives a hand's crop
_AROUND_POINTS = 2.0  # the crop's side over the box's
_RAISE = 0.1  # of the box, towards the fingers
_MIDDLE, _SIDE = 0.9, 3.0  # palm lengths: such a crop's centre from the wrist, and its side
_DEPTH_GAIN = 3.0  # true depth over the network's z, by regression on renders


@dataclass(frozen=True)
class Hand:
    points: np.ndarray  # [21, 3] x, y and depth behind the wrist, in pixels
    presence: float  # the probability that the crop holds a hand
    left: float  # the probability that it is a left one


class HandNetwork:
    """Not thread-safe."""

    def __init__(self, path: Path) -> None:
        self._network = Network(path.read_bytes(), 0, cv2.BORDER_REPLICATE)

    def __call__(self, image: np.ndarray, crop: np.ndarray) -> Hand:
        network = self._network
        network.run(image, crop)
        rows = network.output(0).reshape(POINT_COUNT, 3) / network.size
        depth = rows[:, 2] * np.hypot(*crop[:, 0]) * _DEPTH_GAIN
        points = np.column_stack([rows[:, :2] @ crop[:, :2].T + crop[:, 2], depth])
        return Hand(points, float(network.output(1)[0]), 1 - float(network.output(2)[0]))


def crop_from_wrist(wrist: np.ndarray, towards: np.ndarray, palm: float) -> np.ndarray:
    """The crop of a hand that points from `wrist` to `towards` [2], with `palm` pixels of palm."""
    up = unit(towards - wrist) * palm
    return _crop(wrist + _MIDDLE * up, _SIDE * up)


def crop_around(points: np.ndarray) -> np.ndarray:
    """The crop of a hand with these `points` [21, 2]."""
    up = (points[5] + points[13]) / 4 + points[9] / 2 - points[0]
    axes = np.array([[-up[1], up[0]], up]) / (np.hypot(*up) + 1e-9)
    along = points[_FRAMING] @ axes.T
    low, high = along.min(0), along.max(0)
    centre = ((low + high) / 2 + [0, _RAISE * (high - low)[1]]) @ axes
    return _crop(centre, axes[1] * _AROUND_POINTS * (high - low).max())


def _crop(centre: np.ndarray, up: np.ndarray) -> np.ndarray:
    """The square about `centre` [2] whose side, from bottom to top, is `up` [2]."""
    axes = np.array([[-up[1], -up[0]], [up[0], -up[1]]])
    return np.column_stack([axes, centre - axes.sum(1) / 2])
