"""Deterministic ways from a minimum to its neighbours, over the saddles between them.

Eigenvector tracking and hypersurface sweeping are Sminchisescu and Triggs's (ECCV 2002). Both set
out each way along each principal axis of the minimum.
"""

import numpy as np

from kinemix.models.surfaces import FLATTEST, Surface, clipped, rebuilt

_FLATTENING = 4.0  # how many times slower a sweeping ellipsoid grows along its search direction


def track_eigenvectors(surface: Surface, minimum: np.ndarray, steps: int = 40) -> np.ndarray:
    """Saddles [S, D], by going up along one eigenvector of the Hessian and down along the rest."""
    ways = _axes(surface, minimum)[1]
    points, rows = minimum + surface.stride * ways, np.arange(len(ways))
    for _ in range(steps):
        gradients, hessians = surface.quadratic(points)
        values, vectors = np.linalg.eigh(hessians)
        # Eigenvalues change places on the way, so the vector is known by its direction.
        tracked = np.abs(np.einsum("bde,bd->be", vectors, ways)).argmax(1)
        ways = vectors[rows, :, tracked]
        slopes = np.einsum("bde,bd->be", vectors, gradients)
        slopes[rows, tracked] *= -1
        values[rows, tracked] *= -1
        # Damped just enough for each direction to go its way, and by one stride at most.
        damped = np.maximum(values, np.abs(slopes) / surface.stride + FLATTEST)
        points = points - clipped(np.einsum("bde,be->bd", vectors, slopes / damped), surface.stride)
    return _nearest_saddles(surface, points)


def sweep_hypersurfaces(surface: Surface, minimum: np.ndarray, steps: int = 40) -> np.ndarray:
    """Saddles [S, D], as the peaks in cost of the lowest point on a growing ellipsoid.

    The ellipsoid is the minimum's own contour, flattened so that it is lowest the way we search.
    """
    values, ways = _axes(surface, minimum)
    size = len(minimum)
    weights = np.tile(values * (1 + np.eye(size) * (_FLATTENING**2 - 1)), (2, 1))
    shapes = rebuilt(weights, ways[:size].T)
    offsets, trail, costs = surface.stride * ways, [], []
    for _ in range(steps):
        gradients, hessians = surface.quadratic(minimum + offsets)
        outward = np.einsum("bde,be->bd", shapes, offsets)
        length = np.linalg.norm(outward, axis=1, keepdims=True)
        normals = outward / length
        # A Newton step within the ellipsoid, whose own curvature enters by Lagrange's multiplier.
        multipliers = (gradients * normals).sum(1, keepdims=True) / length
        across = np.eye(size) - normals[:, :, None] * normals[:, None]
        bends, vectors = np.linalg.eigh(
            across @ (hessians - multipliers[..., None] * shapes) @ across
        )
        inverse = rebuilt(1 / np.maximum(np.abs(bends), FLATTEST), vectors)
        offsets = offsets - clipped(
            (inverse @ across @ gradients[..., None])[..., 0], surface.stride
        )
        trail.append(minimum + offsets)
        costs.append(surface.costs(trail[-1]))
        offsets = offsets * (1 + surface.stride / np.linalg.norm(offsets, axis=1, keepdims=True))
    rising = np.diff(costs, axis=0) > 0
    return _nearest_saddles(surface, np.array(trail)[1:-1][rising[:-1] & ~rising[1:]])


def either_side(surface: Surface, saddles: np.ndarray) -> np.ndarray:
    """Points [2 S, D] from which descent leads to the two minima that each saddle joins."""
    if not len(saddles):
        return saddles
    down = np.linalg.eigh(surface.quadratic(saddles)[1])[1][..., 0] * surface.stride
    return np.concatenate([saddles + down, saddles - down])


def _axes(surface: Surface, minimum: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The minimum's curvatures [D], and its principal directions [2 D, D] with both signs."""
    values, vectors = np.linalg.eigh(surface.quadratic(minimum[None])[1][0])
    return np.maximum(np.abs(values), FLATTEST), np.concatenate([vectors.T, -vectors.T])


def _nearest_saddles(surface: Surface, points: np.ndarray, steps: int = 6) -> np.ndarray:
    """Those of `points` that plain Newton steps bring to a saddle with one falling direction."""
    if not len(points):
        return points
    for _ in range(steps):
        gradients, hessians = surface.quadratic(points)
        step = (np.linalg.pinv(hessians, hermitian=True) @ gradients[..., None])[..., 0]
        points = points - clipped(step, surface.stride)
    arrived = np.linalg.norm(step, axis=1) < surface.stride / 4
    return points[arrived & ((np.linalg.eigvalsh(hessians) < 0).sum(1) == 1)]
