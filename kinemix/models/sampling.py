"""Random ways to the other minima of a surface, and to their weights.

Covariance scaled sampling and hyperdynamics are Sminchisescu and Triggs's (CVPR 2001, ECCV 2002),
and generalised darting is Sminchisescu and Welling's (2005).
"""

from collections.abc import Callable

import numpy as np

from kinemix.models.surfaces import Minima, Surface

_DARTING = 0.25  # the share of a darting chain's steps that try a jump
_REACH = 2.0  # the radius of a minimum's darting region, in standard deviations


def sample_covariance_scaled(
    minima: Minima, count: int, rng: np.random.Generator, inflation: float = 6.0
) -> np.ndarray:
    """Points [count, D] spread far along the directions that each minimum constrains least."""
    about = rng.integers(len(minima), size=count)
    draws = inflation * rng.standard_normal((count, minima.points.shape[1], 1))
    return minima.points[about] + (_roots(minima)[about] @ draws)[..., 0]


def bias_potential(surface: Surface, points: np.ndarray, height: float, reach: float) -> np.ndarray:
    """[B]: `height` in the core of a minimum, and 0 at a saddle about `reach` from it."""
    gradients, hessians = surface.quadratic(points)
    values, vectors = np.linalg.eigh(hessians)
    lowest, slope = values[:, 0], (gradients * vectors[..., 0]).sum(1)
    return height / 2 * (1 + lowest / (np.hypot(lowest, slope / reach) + 1e-12))


def sample_hyperdynamics(
    surface: Surface,
    starts: np.ndarray,
    steps: int,
    rng: np.random.Generator,
    height: float,
    reach: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Chains [steps, B, D] on the cost plus its `bias_potential`, which soon leave a minimum.

    The log weights [steps, B] undo the bias.
    """

    def biased(points: np.ndarray) -> np.ndarray:
        return surface.costs(points) + bias_potential(surface, points, height, reach)

    chains, costs = _metropolis(biased, starts, steps, rng, lambda at: _walk(surface, at, rng))
    return chains, costs - surface.costs(np.concatenate(chains)).reshape(costs.shape)


def sample_darting(
    surface: Surface, minima: Minima, starts: np.ndarray, steps: int, rng: np.random.Generator
) -> np.ndarray:
    """Chains [steps, B, D] that walk, and jump between known `minima` in detailed balance.

    Each minimum has an ellipsoid. A jump leads from within any to a uniform point of one that is
    drawn by volume, so only the counts of ellipsoids over its two ends enter the acceptance.
    """
    roots, size = _REACH * _roots(minima), starts.shape[1]
    volumes = np.abs(np.linalg.det(roots))

    def covering(points: np.ndarray) -> np.ndarray:
        offsets = points[:, None] - minima.points
        return (np.einsum("bkd,kde,bke->bk", offsets, minima.hessians, offsets) <= _REACH**2).sum(1)

    def propose(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if rng.random() > _DARTING:
            return _walk(surface, points, rng)
        into = rng.choice(len(minima), len(points), p=volumes / volumes.sum())
        ball = rng.standard_normal((len(points), size + 2))  # dropping two leaves a uniform ball
        ball = (ball / np.linalg.norm(ball, axis=1, keepdims=True))[:, :size, None]
        targets = minima.points[into] + (roots[into] @ ball)[..., 0]
        return targets, covering(points) / np.maximum(covering(targets), 1)

    return _metropolis(surface.costs, starts, steps, rng, propose)[0]


def _walk(
    surface: Surface, points: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    step = 2 * surface.stride / points.shape[1]  # shorter in more dimensions, or few are accepted
    return points + step * rng.standard_normal(points.shape), np.ones(len(points))


def _metropolis(
    cost: Callable[[np.ndarray], np.ndarray],
    starts: np.ndarray,
    steps: int,
    rng: np.random.Generator,
    propose: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
) -> tuple[np.ndarray, np.ndarray]:
    """Chains and their costs. `propose` gives points, and the odds of proposing the way back."""
    points, costs = starts, cost(starts)
    chains, trace = np.empty((steps, *starts.shape)), np.empty((steps, len(starts)))
    for step in range(steps):
        trials, odds = propose(points)
        tried = cost(trials)
        accepted = rng.random(len(points)) < odds * np.exp(np.minimum(costs - tried, 50))
        chains[step] = points = np.where(accepted[:, None], trials, points)
        trace[step] = costs = np.where(accepted, tried, costs)
    return chains, trace


def _roots(minima: Minima) -> np.ndarray:
    """[K, D, D] square roots of the covariances."""
    values, vectors = np.linalg.eigh(minima.hessians)
    return vectors / np.sqrt(values[:, None])
