"""Searching for other minima of a poor fit."""

import numpy as np

from kinemix.core.solving import terms
from kinemix.core.solving.fit import JOINTS, Fit

_POOR = 0.9  # the quantile of cost above which other minima are searched


def search_minima(fit: Fit, points: np.ndarray) -> None:
    """Where the fit is poorest, descend again from other starts, and keep what is better."""
    costs = fit.cost(points)
    rows = np.flatnonzero(costs >= np.quantile(costs, _POOR))
    fit, starts = fit[rows], []
    if "jumps" in fit.steps:
        starts += _kinematic_jumps(points[rows])
    if "sampling" in fit.steps:
        starts += _covariance_scaled(fit, points[rows])
    for start in starts:
        other = fit.descend(fit.descend(start))
        cost = fit.cost(other)
        better = cost < costs[rows]
        points[rows[better]], costs[rows[better]] = other[better], cost[better]


def _kinematic_jumps(points: np.ndarray) -> list[np.ndarray]:
    """The poses that look the same: each limb bone in turn pointing the other way in depth."""
    jumps = []
    for number, bone in enumerate(terms.BONES):
        end = 1 + bone.argmax()
        moved = [end] if number % 4 > 1 else [end, end + 2]  # an upper bone carries the lower
        jump = points.copy()
        jump[:, moved, 2] -= 2 * (bone @ JOINTS @ points)[:, 2:]
        jumps.append(jump)
    return jumps


def _covariance_scaled(fit: Fit, points: np.ndarray) -> list[np.ndarray]:
    """Samples spread far along the directions that the fit constrains least."""
    values, vectors = np.linalg.eigh(fit.linearise(points)[1])
    axes = 4 * vectors[..., :6] / np.sqrt(values[:, None, :6])
    draws = np.random.default_rng(0).standard_normal((8, len(points), 6, 1))
    return list(points + (axes @ draws).reshape(-1, *points.shape))
