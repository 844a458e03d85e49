"""Least-squares curves in time. The systems are banded, so the cost is linear."""

import numpy as np
from scipy.linalg import solveh_banded


class Curve:
    """A sequence of N points in 3D, described by quadratic penalties.

    Weights are per second, so that the result does not depend on the frame rate. A step that is
    not `joined` [N - 1] couples nothing.
    """

    def __init__(self, time: np.ndarray, joined: np.ndarray) -> None:
        self._steps = np.diff(time)
        self._joined = joined
        typical = np.median(self._steps[joined]) if joined.any() else 0.03
        self._spans = np.append(np.where(joined, self._steps, typical), typical)
        self._bands = np.zeros((7, len(time), 3))  # the lower form of `solveh_banded`
        self._pull = np.zeros((len(time), 3))

    def near(self, points: np.ndarray, weights: np.ndarray) -> None:
        """Stay near `points` [N, 3], with precision matrices `weights` [N, 3, 3]."""
        weights = weights * self._spans[:, None, None]
        for below in range(3):
            self._bands[below, :, : 3 - below] += np.diagonal(weights, -below, 1, 2)
        self._pull += np.einsum("nab,nb->na", weights, points)

    def move(self, shifts: np.ndarray, weights: np.ndarray) -> None:
        """Move by `shifts` [N - 1, 3]; `weights` [N - 1, 1 or 3] penalise the speed's error."""
        weights = weights * (self._joined / self._steps)[:, None]
        self._bands[0, :-1] += weights
        self._bands[0, 1:] += weights
        self._bands[3, :-1] -= weights
        self._pull[:-1] -= weights * shifts
        self._pull[1:] += weights * shifts

    def coast(self, weight: np.ndarray | float) -> None:
        """Penalise the squared acceleration, by one `weight` or one per axis."""
        before, after = self._steps[:-1], self._steps[1:]
        weights = (self._joined[:-1] & self._joined[1:]) * 2 / (before + after)
        stencil = [1 / before, -1 / before - 1 / after, 1 / after]
        for a in range(3):
            for b in range(a, 3):
                term = weights * stencil[a] * stencil[b]
                self._bands[3 * (b - a), a : a + len(term)] += term[:, None] * weight

    def solve(self) -> np.ndarray:
        bands = self._bands.reshape(7, -1)[: self._pull.size]
        return solveh_banded(bands, self._pull.ravel(), lower=True).reshape(-1, 3)
