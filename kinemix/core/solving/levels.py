"""The height of what each contact rests on: the floor, or a box, a step or a bed."""

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.skeleton import ANKLES
from kinemix.core.solving.contacts import underside
from kinemix.core.solving.knots import Frames
from kinemix.core.solving.nearby import spans, thinned
from kinemix.core.solving.term import EYE
from kinemix.models.smoother import decode

# The picture's error in a height: a part that lasts, and one that is new with each contact.
# Both are metres, and metres per metre that the camera is above, since the distance is unsure.
_LASTING, _FRESH = (0.02, 0.06), (0.02, 0.015)
_ROVING = 0.06  # metres more of the lasting part, under a camera that moves
_MEMORY = 2.0  # seconds
_CHANGE, _RAISED = 3.0, 0.4  # nats: to step to another level, and for each contact off the floor
_LOWEST, _SPACING, _COUNT = 0.1, 0.04, 60  # metres, and the most levels that are tried
_BRIEF = 0.05  # seconds; the height of so short a contact has twice the variance
_LONGEST = 1.0  # seconds of one contact that count as one observation


def episodes(time: np.ndarray, touching: np.ndarray) -> np.ndarray:
    """Numbers [K, S] for the contacts in `touching` [K, S], in order of time; -1 between them."""
    fresh = thinned(time, 1 / _LONGEST)
    begins = touching & (fresh[:, None] | ~np.vstack([touching[:1], touching[:-1]]))
    numbers = np.where(begins, np.cumsum(begins).reshape(begins.shape) - 1, -1)
    return np.where(touching, np.maximum.accumulate(numbers), -1)


def levels(frames: Frames, joints: np.ndarray, touching: np.ndarray, scale: float) -> np.ndarray:
    """The height [K, S] under each support, where it is `touching` with a weight above 0.

    The picture's heights drift, but a step up is sudden. So the likeliest sequence of levels is
    that which leaves the smoothest error.
    """
    numbers = episodes(frames.time, touching > 0)
    knots, supports = np.nonzero(numbers >= 0)
    if not len(knots):
        return np.zeros(touching.shape)
    which, weights = numbers[knots, supports], touching[knots, supports] * spans(frames.time)[knots]
    seconds = np.bincount(which, weights)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(which, weights * values) / seconds

    heights = mean(underside(joints, scale)[knots, supports])
    lever = np.abs(mean(joints[knots, EYE, 1]) - heights)
    blur = state.vectors(frames.deviations, state.POINTS)[knots][:, ANKLES, 1].min(1)
    lasting = _LASTING[0] + _LASTING[1] * lever + _ROVING * mean(frames.roving[knots])
    fresh = (_FRESH[0] + _FRESH[1] * lever) ** 2 * (1 + _BRIEF / seconds) + mean(blur) ** 2
    kept = np.exp(-np.abs(np.diff(mean(frames.time[knots]), prepend=-np.inf)) / _MEMORY)
    kept *= lasting**2 / (lasting**2 + np.roll(fresh, 1))
    variance = lasting**2 * (1 - kept**2) + fresh

    top = max(heights.max(), _LOWEST) + _SPACING
    tried = np.r_[0, np.arange(_LOWEST, top, max(_SPACING, top / _COUNT))]
    errors = heights[:, None] - tried
    news = errors[:, None] - kept[:, None, None] * np.roll(errors, 1, 0)[..., None]
    links = -(news**2) / (2 * variance[:, None, None]) - _CHANGE * (1 - np.eye(len(tried)))
    own = -_RAISED * np.tile(tried > 0, (len(heights), 1))
    own[0] += links[0, 0]
    return np.where(numbers >= 0, tried[decode(own, links)[0]][numbers], 0)
