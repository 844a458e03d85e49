"""Finding the stretch of a motion that repeats best."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body.euler import wrap
from kinemix.core.body.heading import yaw
from kinemix.core.body.skeleton import LIMBS

PERIODS = (0.4, 8.0)  # seconds: from a sprinter's stride to a slow squat
# Distances are root mean squares over the limb joints, in metres at the usual stature.
_HORIZON = 0.08  # seconds; a difference in speed counts as the distance that it makes in this time
_NOISE = 0.02  # a seam below this is as good as none
_WIDEST_SEAM = 0.09  # closing more would change the motion
_SEAM_SHARE = 0.4  # of the cycle's own range, beyond which the pose has not come back
# A pause or a twitch is no cycle. One needs this share of the whole take's range, or else this
# range and frames around its ends that repeat too.
_LEAST_SHARE, _MOVING = 0.3, 0.15
_SHARPEST_TURN = 1.0  # radians in one cycle that may be straightened out
_TURN_COST = 0.05  # metres of seam for each radian
_LENGTH_COST = 0.15  # for each second, so that one stride beats two that are no better


@dataclass(frozen=True)
class Cycle:
    first: int
    last: int  # the frame that repeats the first
    cost: float


def find_cycle(
    joints: np.ndarray, headings: np.ndarray, rate: float, usable: np.ndarray
) -> Cycle | None:
    """The best cycle of joints [N, J, 3] at a constant `rate`, if anything repeats.

    The body faces `headings` [N]. A cycle holds only `usable` [N] frames. Its cost is the distance
    between its ends, and between the frames around them, over how far the pose goes in between.
    """
    count = len(joints)
    shortest, longest = (round(period * rate) for period in PERIODS)
    if usable.sum() <= shortest:
        return None
    states, turned = _states(joints, headings, rate), np.cumsum(wrap(np.diff(headings, prepend=0)))
    gaps, reach = np.cumsum(np.r_[0, ~usable]), np.zeros(count)
    whole_range = 2 * np.linalg.norm(states[usable] - states[usable].mean(0), axis=1).max()
    best = None
    for period in range(1, min(longest + 1, count)):
        seams = np.linalg.norm(states[period:] - states[:-period], axis=1)
        whole = gaps[period + 1 :] == gaps[: -period - 1]
        reach = np.maximum(reach[: len(seams)], seams)
        if period < shortest:
            continue
        turn = np.abs(turned[period:] - turned[:-period])
        closes = seams < np.clip(_SEAM_SHARE * reach, _NOISE, _WIDEST_SEAM)
        around = _mean_nearby(seams, period // 2)
        repeats = (reach > _MOVING) & (around < _SEAM_SHARE * reach)
        counts = repeats | (reach + _NOISE >= _LEAST_SHARE * whole_range)
        cost = _NOISE + seams + around + _TURN_COST * turn
        cost *= (1 + _LENGTH_COST * period / rate) / (reach + _NOISE)
        cost[~(whole & closes & (turn < _SHARPEST_TURN) & counts)] = np.inf
        first = int(cost.argmin())
        if cost[first] < (best.cost if best else np.inf):
            best = Cycle(first, first + period, float(cost[first]))
    return best


def _states(joints: np.ndarray, headings: np.ndarray, rate: float) -> np.ndarray:
    """Poses and speeds [N, D] in the body's own direction, scaled for Euclidean distances."""
    limbs = joints[:, LIMBS]
    speeds = np.gradient(limbs, axis=0) * rate * _HORIZON
    states = np.hstack([limbs - joints[:, :1] * [1, 0, 1], speeds]) @ yaw(headings)
    return (states.reshape(len(states), -1) / np.sqrt(len(LIMBS))).astype(np.float32)


def _mean_nearby(values: np.ndarray, radius: int) -> np.ndarray:
    sums, rows = np.cumsum(np.r_[0, values], dtype=float), np.arange(len(values))
    first, stop = np.maximum(rows - radius, 0), np.minimum(rows + radius + 1, len(values))
    return (sums[stop] - sums[first]) / (stop - first)
