"""Undoing the network's mistakes where the legs cross in the picture.

In profile it exchanges the two legs for a few frames, or puts both on one. Of all the ways to keep,
swap or skip each key, the one in which left minus right accelerates least is taken.
The arms gain nothing from it.
"""

import numpy as np
from numba import njit

from kinemix.core.cues.landmarks.history import interpolate
from kinemix.core.descriptors.landmarks import ANKLES, HEELS, HIPS, KNEES, SHOULDERS, TOES

_LEFT, _RIGHT = np.transpose([KNEES, ANKLES, HEELS, TOES])
_LEGS = np.r_[_LEFT, _RIGHT]
_SWAPPED, _SKIPPED = 1, -1  # choices for a key; 0 keeps it
# Set on rendered walks, runs and sport.
_NOISE, _ACCELERATION = 0.06, 15.0  # of left minus right: in lengths of leg and trunk, and per s^2
_SWAP, _SKIP = 25.0, 2.0  # nats for a second of swapped legs, and for each key that is skipped
_STEPS, _LONGEST = 3, 0.18  # the most keys, and seconds, from one that is used to the next


def uncross(times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Landmarks [K, 33, C] at `times` [K], with the legs mended."""
    if len(times) < 3:
        return points
    chain = points[:, [SHOULDERS, HIPS, KNEES, ANKLES], :2]
    size = np.linalg.norm(np.diff(chain, axis=1), axis=-1).mean(2).sum(1) + 1e-6
    apart = (points[:, _LEFT, :2] - points[:, _RIGHT, :2]) / size[:, None, None]
    choices = _choose(times, np.gradient(times), np.ascontiguousarray(apart, float))
    mended, swapped = points.copy(), np.flatnonzero(choices == _SWAPPED)[:, None]
    mended[swapped, _LEGS] = points[swapped, np.r_[_RIGHT, _LEFT]]
    if (skipped := choices == _SKIPPED).any():
        used = mended[np.ix_(~skipped, _LEGS)]
        mended[np.ix_(skipped, _LEGS)] = interpolate(times[~skipped], used, times[skipped])
    return mended


@njit(cache=True, nogil=True)
def _choose(times: np.ndarray, spans: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """The choice [K] for each key, by Viterbi's method. The first two and the last are not skipped.

    A state is a key, its swap, the step back to the key before, and that one's swap.
    """
    count = len(times)
    costs = np.full((count, 2, _STEPS + 1, 2), np.inf)
    came = np.zeros((count, 2, _STEPS + 1, 2, 2), np.int8)  # the earlier state's step and swap
    for second, first in np.ndindex((2, 2)):
        costs[1, second, 1, first] = _SWAP * (second * spans[1] + first * spans[0])
    for c in range(2, count):
        for b in range(max(c - _STEPS, 1), c):
            if b < c - 1 and times[c] - times[b] > _LONGEST:
                continue
            for a in range(max(b - _STEPS, 0), b):
                for swap_a, swap_b, swap_c in np.ndindex((2, 2, 2)):
                    cost = costs[b, swap_b, b - a, swap_a]
                    if cost < np.inf:
                        cost += _SKIP * (c - b - 1) + _SWAP * swap_c * spans[c]
                        cost += _bend(times, apart, a, b, c, swap_a != swap_b, swap_c != swap_b)
                    if cost < costs[c, swap_c, c - b, swap_b]:
                        costs[c, swap_c, c - b, swap_b] = cost
                        came[c, swap_c, c - b, swap_b, 0] = b - a
                        came[c, swap_c, c - b, swap_b, 1] = swap_a
    choices, key, last = np.full(count, _SKIPPED), count - 1, int(np.argmin(costs[-1]))
    swap, step, before = last // (2 * _STEPS + 2), last // 2 % (_STEPS + 1), last % 2
    while key > 0:
        choices[key], choices[key - step] = swap, before
        earlier = came[key, swap, step, before]
        key, swap, step, before = key - step, before, earlier[0], earlier[1]
    return choices


@njit(cache=True, nogil=True)
def _bend(
    times: np.ndarray, apart: np.ndarray, a: int, b: int, c: int, flip_a: bool, flip_c: bool
) -> float:
    """Nats for how far key `b` is from the line between `a` and `c`, under a Student's t."""
    before, after = times[b] - times[a], times[c] - times[b]
    of_a, of_c = (1 - 2 * flip_a) * after, (1 - 2 * flip_c) * before
    variance, total = _NOISE**2 + (_ACCELERATION * before * after / 2) ** 2, 0.0
    for pair in range(apart.shape[1]):
        square = 0.0
        for axis in range(2):
            line = (of_a * apart[a, pair, axis] + of_c * apart[c, pair, axis]) / (before + after)
            square += (apart[b, pair, axis] - line) ** 2
        total += 2 * np.log1p(square / variance)
    return total / apart.shape[1]
