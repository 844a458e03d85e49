"""The square around a person that the HOG cue describes. A *window* is its (x, y, side)."""

import numpy as np

from kinemix.core.body.skeleton import BODY
from kinemix.core.descriptors.sampling import resample

SIDE = 96  # pixels
OUTSIDE = 128  # the grey of whatever lies beyond the picture


def window_around(joints: np.ndarray) -> np.ndarray:
    """Windows [..., 3] for image positions [..., J, 2], with room for the crown and the hands."""
    low, high = joints.min(-2), joints.max(-2)
    bones = np.linalg.norm(joints[..., 1:, :] - joints[..., BODY.parents[1:], :], axis=-1).sum(-1)
    side = (high - low).max(-1) + 0.125 * bones
    centre = (low + high) / 2 + 0.1 * (joints[..., BODY.index["Head"], :] - joints[..., 0, :])
    return np.concatenate([centre, side[..., None]], -1)


def window_change(window: np.ndarray, target: np.ndarray) -> np.ndarray:
    """From `window` to `target` [..., 3]: the shift in sides, and the logarithm of the zoom."""
    side = window[..., 2:]
    shift = (target[..., :2] - window[..., :2]) / side
    return np.concatenate([shift, np.log(target[..., 2:] / side)], -1)


def change_window(window: np.ndarray, change: np.ndarray) -> np.ndarray:
    """The inverse of `window_change`."""
    side = window[..., 2:]
    centre = window[..., :2] + change[..., :2] * side
    return np.concatenate([centre, side * np.exp(change[..., 2:])], -1)


def crop(image: np.ndarray, window: np.ndarray) -> np.ndarray:
    """The window's picture [SIDE, SIDE, 3], at a cost that does not grow with the image."""
    x, y, side = window
    samples = 1 if side < 1.5 * SIDE else 2 if side < 4.5 * SIDE else 3
    return resample(image, np.array([x, y, side, side], float), (SIDE, SIDE), samples, OUTSIDE)
