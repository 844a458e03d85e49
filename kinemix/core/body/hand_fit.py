"""Fitting the jointed hand to 21 noisy points, by Gauss-Newton under limits and a pose prior."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import njit

from kinemix.core.body import hand
from kinemix.core.body.rotations import nearest_rotation
from kinemix.core.body.skeleton import Vector
from kinemix.core.files import ASSETS
from kinemix.models.rows import Rows

PRIOR_FILE = ASSETS / "hand.npz"
_FINGER_LIMITS = [(-25, 25), (-25, 95), (-5, 110), (-5, 80)]
# [2, 20] radians: the least and the most of each angle
LIMITS = np.radians([(-30, 60), (-35, 55), (-15, 65), (-25, 80), *_FINGER_LIMITS * 4]).T.copy()
_PALM = np.array([0, 1, *hand.KNUCKLES])  # the points that no angle moves
_OUTLIER = 3.0  # standard deviations, at which a point counts half
_DAMPING = 4.0  # per squared radian; keeps the first steps within the linear range
_STEPS, _SETTLED = 12, 0.01  # at most, and the radians of a step that is the last
_RIGID = 7  # unknowns before the angles: turn, shift and the logarithm of the scale


@dataclass(frozen=True)
class HandPrior:
    """A Gaussian over the angles."""

    mean: np.ndarray  # [20]
    precision: np.ndarray  # [20, 20]

    @classmethod
    @cache
    def shipped(cls) -> "HandPrior":
        with np.load(PRIOR_FILE) as file:
            return cls(file["mean"], file["precision"])


@dataclass(frozen=True)
class HandFit(Rows):
    """Left hands whose points are `scale * rotation @ own_points(angles) + wrist`."""

    rotation: np.ndarray  # [M, 3, 3]
    angles: np.ndarray  # [M, 20]
    wrist: np.ndarray  # [M, 3]
    scale: np.ndarray  # [M]
    cost: np.ndarray  # [M] twice the negative log-posterior, less a constant


def fit_hands(
    points: np.ndarray, noise: np.ndarray, prior: HandPrior, first: Vector = (0, 0, 0)
) -> HandFit:
    """The left hands that best explain `points` [M, 21, 3], in any unit.

    `noise` [3] is the points' standard deviation along each axis, in metres on the hand.
    `first` is where the first point lies in the hand's own frame, if not at the wrist joint.
    """
    bones = hand.BONES.copy()
    bones[:, 0] -= first
    palm = np.vstack([np.zeros(3), bones[:, 0]])
    ours, theirs = palm - palm.mean(0), points[:, _PALM] - points[:, _PALM].mean(1, keepdims=True)
    products = theirs.swapaxes(1, 2) @ ours
    rotation = nearest_rotation(products)
    scale = np.maximum((rotation * products).sum((1, 2)), 1e-12) / (ours**2).sum()
    wrist = points[:, _PALM].mean(1) - scale[:, None] * (rotation @ palm.mean(0))
    fit = HandFit(rotation, np.tile(prior.mean, (len(points), 1)), wrist, scale, scale * 0)
    # In metres on each hand, the noise is the same for all.
    targets = np.ascontiguousarray((points - wrist[:, None]) / scale[:, None, None], float)
    rigid = np.zeros((len(points), _RIGID))
    model = bones, hand.AXES, LIMITS, prior.mean, prior.precision
    _fit(targets, 1 / noise, *model, fit.rotation, fit.angles, rigid, fit.cost)
    wrist += scale[:, None] * (rigid[:, 3:6] - np.exp(rigid[:, 6:]) * (rotation @ first))
    scale *= np.exp(rigid[:, 6])
    return fit


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _fit(
    targets: np.ndarray,
    weights: np.ndarray,
    bones: np.ndarray,
    axes: np.ndarray,
    limits: np.ndarray,
    mean: np.ndarray,
    precision: np.ndarray,
    rotations: np.ndarray,
    angles: np.ndarray,
    rigid: np.ndarray,
    costs: np.ndarray,
) -> None:
    """Improve the last four in place."""
    size = _RIGID + len(mean)
    system = np.empty((size, size + 1))  # the normal equations, with their right side
    for row in range(len(targets)):
        pose = angles[row]
        for _ in range(_STEPS):
            system[:] = 0
            cost = _add_points(
                targets[row], weights, bones, axes, rotations[row], pose, rigid[row], system
            )
            for i in range(len(mean)):
                at = _RIGID + i
                for j in range(len(mean)):
                    system[at, _RIGID + j] += precision[i, j]
                    system[at, size] += precision[i, j] * (mean[j] - pose[j])
                    cost += precision[i, j] * (mean[j] - pose[j]) * (mean[i] - pose[i])
                push = system[at, size]
                if (pose[i] <= limits[0, i] and push < 0) or (pose[i] >= limits[1, i] and push > 0):
                    system[at, at] += 1e9  # an angle that presses on its limit stays there
            costs[row] = cost
            step, largest = _solve(system), 0.0
            for i in range(3):
                _turn(rotations[row], i == 0, i == 1, i == 2, step[i])
            for i in range(size):
                largest = max(largest, abs(step[i]))
                if i >= _RIGID:
                    j = i - _RIGID
                    pose[j] = min(max(pose[j] + step[i], limits[0, j]), limits[1, j])
                elif i >= 3:
                    rigid[row, i] += step[i]
            if largest < _SETTLED:
                break


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _add_points(
    targets: np.ndarray,
    weights: np.ndarray,
    bones: np.ndarray,
    axes: np.ndarray,
    rotation: np.ndarray,
    angles: np.ndarray,
    rigid: np.ndarray,
    system: np.ndarray,
) -> float:
    """Add the points' part to the normal equations, and return their cost."""
    scale, cost = np.exp(rigid[6]), 0.0
    frame, point, miss = np.empty((3, 3)), np.zeros(3), np.empty(3)
    hinges, pivots = np.empty((4, 3)), np.empty((4, 3))  # of the digit's angles so far
    slopes = np.zeros((3, _RIGID + 4))
    for number in range(len(targets)):
        digit, joint = (number - 1) // 4, (number - 1) % 4
        moving = joint + 1 if number and joint else 0  # how many of the digit's angles move it
        if number and not joint:
            point[:] = 0
            for a in range(9):
                frame[a // 3, a % 3] = rotation[a // 3, a % 3]
        for k in range(moving - (2 if moving == 2 else min(moving, 1)), moving):
            x, y, z = axes[digit, k, 0], axes[digit, k, 1], axes[digit, k, 2]
            for a in range(3):
                hinges[k, a] = frame[a, 0] * x + frame[a, 1] * y + frame[a, 2] * z
                pivots[k, a] = point[a]
            _turn(frame, hinges[k, 0], hinges[k, 1], hinges[k, 2], angles[4 * digit + k])
        for a in range(3 if number else 0):
            for b in range(3):
                point[a] += scale * frame[a, b] * bones[digit, joint, b]
        square = 0.0
        for a in range(3):
            b, c = (a + 1) % 3, (a + 2) % 3
            miss[a] = targets[number, a] - point[a] - rigid[3 + a]
            square += (miss[a] * weights[a] / _OUTLIER) ** 2
            slopes[a, b], slopes[a, c], slopes[a, 3 + a] = point[c], -point[b], 1
            slopes[a, 6] = point[a]
            for k in range(moving):
                slopes[a, _RIGID + k] = hinges[k, b] * (point[c] - pivots[k, c])
                slopes[a, _RIGID + k] -= hinges[k, c] * (point[b] - pivots[k, b])
        cost += _OUTLIER**2 * np.log(1 + square)  # Cauchy's
        for a in range(3):
            for i in range(_RIGID + moving):
                at = i + 4 * digit * (i >= _RIGID)
                part = weights[a] ** 2 / (1 + square) * slopes[a, i]
                system[at, -1] += part * miss[a]
                for j in range(i, _RIGID + moving):
                    system[at, j + 4 * digit * (j >= _RIGID)] += part * slopes[a, j]
    return cost


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _turn(frame: np.ndarray, x: float, y: float, z: float, angle: float) -> None:
    """Turn the columns of `frame` [3, 3] about a unit axis."""
    sine, cosine = np.sin(angle), np.cos(angle)
    for column in range(3):
        a, b, c = frame[0, column], frame[1, column], frame[2, column]
        along = (a * x + b * y + c * z) * (1 - cosine)
        frame[0, column] = a * cosine + (y * c - z * b) * sine + x * along
        frame[1, column] = b * cosine + (z * a - x * c) * sine + y * along
        frame[2, column] = c * cosine + (x * b - y * a) * sine + z * along


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _solve(system: np.ndarray) -> np.ndarray:
    """The damped solution of symmetric equations [n, n + 1], of which the upper half is read."""
    size = len(system)
    for i in range(size):
        system[i, i] += _DAMPING
        for j in range(i + 1, size):
            ratio = system[i, j] / system[i, i]
            for k in range(j, size + 1):
                system[j, k] -= ratio * system[i, k]
    step = np.empty(size)
    for i in range(size - 1, -1, -1):
        rest = system[i, size]
        for j in range(i + 1, size):
            rest -= system[i, j] * step[j]
        step[i] = rest / system[i, i]
    return step
