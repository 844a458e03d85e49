"""The travel of a camera that is carried, from feet that are planted and yet seem to move."""

from collections.abc import Iterable

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.skeleton import ANKLES
from kinemix.core.solving.contacts import firmness, legibility
from kinemix.core.solving.knots import Frames
from kinemix.core.solving.nearby import sum_nearby
from kinemix.core.solving.points import PELVIS

_REACH = 1.0  # seconds each way over which the feet are averaged
_BRIEF = 0.02  # seconds of contact, whose slip is believed by half
# A still foot seems to move by this many m/s, and by this share of the person's own speed.
_NOISE, _STRIDE_ERROR = 0.05, 0.2


def camera_travel(time: np.ndarray, seen: Iterable[tuple[Frames, np.ndarray]]) -> np.ndarray:
    """The camera's way [N, 3] at the rows of one shot, given everybody's frames and their joints.

    The joints [K, J + 1, 3] are placed as if it only turned. So it did, unless the feet disagree.
    """
    sums = np.zeros((len(time), 7))
    for frames, joints in seen:
        firm = firmness(frames.states[:, state.CONTACTS]) * legibility(frames.deviations)
        firm = np.sqrt(firm[1:] * firm[:-1]) * frames.roving[1:, None]
        slips = (firm[..., None] * np.diff(joints[:, ANKLES], axis=0)).sum(1)
        strides = firm.sum(1)[:, None] * np.diff(PELVIS @ joints, axis=0) - slips
        rows = np.searchsorted(time, frames.time[1:])
        sums[rows] += np.c_[slips, strides, firm.sum(1) * np.diff(frames.time)]
    sums = sum_nearby(time, sums, _REACH)
    slip, stride = (sums[:, a : a + 3] * [1, 0, 1] / (sums[:, 6:] + _BRIEF) for a in (0, 3))
    return np.cumsum(-unexplained(slip, stride) * np.diff(time, prepend=time[0])[:, None], 0)


def unexplained(slip: np.ndarray, stride: np.ndarray) -> np.ndarray:
    """The `slip` [..., 3] of planted feet, if it is more than errors in the `stride` explain.

    Both are speeds along the floor; the stride is that of the hips over those feet.
    """
    allowed = _NOISE + _STRIDE_ERROR * np.sqrt((stride**2).sum(-1, keepdims=True))
    return slip * np.clip(np.sqrt((slip**2).sum(-1, keepdims=True)) / allowed - 1, 0, 1)
