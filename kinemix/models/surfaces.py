"""Cost surfaces over a few unknowns, and descent to their minima.

Everything works on a batch of B points at once, so that a search costs few calls of its surface.
A cost is a negative log density.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from kinemix.models.rows import Rows

FLATTEST = 1e-3  # the least curvature that a step or a volume assumes
_LENGTHS = np.array([1.0, 0.3, 0.05])  # shares of a Newton step that are tried


class Surface(Protocol):
    stride: float  # the distance over which its quadratic model can be trusted

    def costs(self, points: np.ndarray) -> np.ndarray:
        """[B] at `points` [B, D]."""

    def quadratic(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradients [B, D] and the exact Hessians [B, D, D], which saddles need."""


@dataclass(frozen=True)
class Differenced:
    """A surface whose derivatives are central differences of its costs."""

    costs: Callable[[np.ndarray], np.ndarray]
    stride: float

    def quadratic(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count, size = points.shape
        step, (first, second) = self.stride / 100, np.triu_indices(size, 1)
        ways = np.concatenate([np.eye(size), np.eye(size)[first] + np.eye(size)[second]])
        shifts = step * np.concatenate([np.zeros((1, size)), ways, -ways])
        values = self.costs((points[:, None] + shifts).reshape(-1, size)).reshape(count, -1)
        ahead, behind = np.split(values[:, 1:], 2, 1)
        bends = (ahead + behind - 2 * values[:, :1]) / step**2
        hessians = bends[:, :size, None] * np.eye(size)
        mixed = (bends[:, size:] - bends[:, first] - bends[:, second]) / 2
        hessians[:, first, second] = hessians[:, second, first] = mixed
        return (ahead - behind)[:, :size] / (2 * step), hessians


@dataclass(frozen=True)
class Minima(Rows):
    points: np.ndarray  # [K, D]
    costs: np.ndarray  # [K]
    hessians: np.ndarray  # [K, D, D] positive definite

    def __len__(self) -> int:
        return len(self.costs)

    @property
    def log_masses(self) -> np.ndarray:
        """[K] of the density about each, by Laplace's approximation, up to one constant."""
        return -self.costs - np.linalg.slogdet(self.hessians)[1] / 2

    @property
    def weights(self) -> np.ndarray:
        """[K] their shares of the mass."""
        masses = np.exp(self.log_masses - self.log_masses.max())
        return masses / masses.sum()

    def distinct(self, distances: np.ndarray, apart: float) -> "Minima":
        """The lowest first, without those that `distances` [K, K] put near a lower one."""
        kept: list[int] = []
        for index in np.argsort(self.costs).tolist():
            if (distances[index, kept] >= apart).all():
                kept.append(index)
        return self[kept]


def descend(surface: Surface, starts: np.ndarray, steps: int = 40) -> Minima:
    """The minimum below each of `starts` [B, D], by Newton steps that must lower the cost."""
    points, costs = starts.astype(float), surface.costs(starts)
    hessians, moving = np.zeros((*points.shape, points.shape[1])), np.arange(len(points))
    for _ in range(steps):
        if not len(moving):
            break
        gradients, raw = surface.quadratic(points[moving])
        values, vectors = np.linalg.eigh(raw)
        # With negative curvatures reflected, a saddle repels the step instead of drawing it.
        hessians[moving] = rebuilt(np.maximum(np.abs(values), FLATTEST), vectors)
        step = -np.linalg.solve(hessians[moving], gradients[..., None])[..., 0]
        trials = points[moving, None] + clipped(step, surface.stride)[:, None] * _LENGTHS[:, None]
        tried = surface.costs(trials.reshape(-1, points.shape[1])).reshape(len(moving), -1)
        best = np.arange(len(moving)), tried.argmin(1)
        gains = costs[moving] - tried[best]
        better = moving[gains > 0]
        points[better], costs[better] = trials[best][gains > 0], tried[best][gains > 0]
        moving = moving[gains > 1e-5]
    return Minima(points, costs, hessians)


def clipped(steps: np.ndarray, longest: float) -> np.ndarray:
    """`steps` [..., D], shortened where they are longer than `longest`."""
    return steps * longest / np.maximum(np.linalg.norm(steps, axis=-1, keepdims=True), longest)


def rebuilt(values: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """The symmetric matrices [..., D, D] with these eigenvalues and eigenvectors."""
    return vectors * values[..., None, :] @ vectors.swapaxes(-1, -2)
