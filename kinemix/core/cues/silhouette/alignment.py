"""Telling whether the camera has moved, and how."""

from itertools import pairwise

import cv2
import numpy as np

from kinemix.core.cues.silhouette import pixels
from kinemix.core.cues.silhouette.reduction import reduce_picture
from kinemix.core.video.recording import Recording

STILL = 0.4  # pixels; the background model tolerates a smaller shift
_FEW = 6  # corners; fewer cannot tell a shift from chance
_STAYING, _AGREEING = 0.3, 0.4  # shares of the corners that show a still camera, and one motion
_STILL_SHARE = 0.7  # of the steps between frames from all over a recording


def is_still(recording: Recording) -> bool:
    """Whether a recording suits this cue. A bump or two is allowed; a pan or a shake is not."""
    planes = [_grey(reduce_picture(frame.image)) for frame in recording.spread(9)]
    motions = [find_motion(a, b, find_corners(a)) for a, b in pairwise(planes)]
    steady = [negligible(motion, planes[0].shape, 1.0) for motion in motions]
    return sum(steady) >= _STILL_SHARE * len(steady)


def line_up(pictures: list[np.ndarray]) -> list[np.ndarray]:
    """The pictures as the first one's camera would see them, without those that cannot be."""
    first, lined = _grey(pictures[0]), pictures[:1]
    corners = find_corners(first)
    for picture in pictures[1:]:
        motion = find_motion(first, _grey(picture), corners)
        if negligible(motion, first.shape):
            lined.append(picture)
        elif motion is not None:
            lined.append(warp(picture, cv2.invertAffineTransform(motion), pictures[0]))
    return lined


def find_corners(plane: np.ndarray, where: np.ndarray | None = None) -> np.ndarray:
    """Points [n, 2] that would show a shift of `plane`, spread over the picture."""
    corners = cv2.goodFeaturesToTrack(plane, 60, 0.02, 14, mask=where)
    return np.zeros((0, 2), np.float32) if corners is None else corners[:, 0]


def find_motion(before: np.ndarray, after: np.ndarray, corners: np.ndarray) -> np.ndarray | None:
    """The affine map [2, 3] that most `corners` follow from one plane to another, if any.

    A scene without corners cannot show a shift, and is taken to be still.
    """
    if len(corners) < _FEW:
        return np.eye(2, 3)
    # People may hold many of the corners, but a moving camera shifts them all.
    if (
        np.mean(np.linalg.norm(_flow(before, after, corners, 0) - corners, axis=1) < STILL)
        > _STAYING
    ):
        return np.eye(2, 3)
    moved = _flow(before, after, corners, 3)
    motion, agree = cv2.estimateAffine2D(corners, moved, ransacReprojThreshold=1.0)
    return (
        motion if motion is not None and agree.sum() >= max(_AGREEING * len(agree), _FEW) else None
    )


def _flow(before: np.ndarray, after: np.ndarray, corners: np.ndarray, levels: int) -> np.ndarray:
    """Where the corners go. Flow needs a steady brightness, so the lighting is taken out."""
    size = (9 + 10 * levels,) * 2
    before, after = (cv2.addWeighted(p, 1, cv2.blur(p, size), -1, 128) for p in (before, after))
    return cv2.calcOpticalFlowPyrLK(
        before, after, corners, corners.copy(), winSize=(13, 13), maxLevel=levels
    )[0]


def negligible(motion: np.ndarray | None, shape: tuple[int, ...], limit: float = STILL) -> bool:
    """Whether `motion` moves no part of a picture of `shape` by `limit` pixels."""
    points = (
        np.array([[1, 1, 3, 3], [1, 3, 1, 3], [4, 4, 4, 4]]) / 4 * [[shape[1]], [shape[0]], [1]]
    )
    return motion is not None and bool(np.abs(motion @ points - points[:2]).max() < limit)


def warp(plane: np.ndarray, motion: np.ndarray, onto: np.ndarray) -> np.ndarray:
    """`plane` after `motion`. What comes into view is taken from `onto`."""
    return cv2.warpAffine(
        plane, motion, plane.shape[1::-1], onto.copy(), borderMode=cv2.BORDER_TRANSPARENT
    )


def _grey(picture: np.ndarray) -> np.ndarray:
    return pixels.to_planes(picture)[1]
