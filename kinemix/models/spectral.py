"""The sparse spectral latent variable model.

A spectral embedding places the examples in a latent space, where a kernel density is the prior.
A sparse regression maps latents to examples, and Bayes' rule inverts it, even for partly seen ones.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kinemix.models.bases import RBFBasis
from kinemix.models.kernel_map import KernelMap, fit_sparse_map
from kinemix.models.mixture import softmax
from kinemix.models.rows import chunks

EMBEDDED = 1500  # examples in the neighbourhood graph, whose cost is quadratic or worse
NEIGHBOURS = 12
ROUNDS = 6
STARTS = 24
_BATCH = 512


@dataclass(frozen=True)
class Prior:
    """Equally likely Gaussians over the latent space."""

    centres: np.ndarray  # [P, L]
    precision: np.ndarray  # [L, L]

    @classmethod
    def kernel_density(cls, latents: np.ndarray) -> Self:
        """A kernel on each of `latents` [P, L], as wide as Scott's rule says."""
        count, size = latents.shape
        covariance = np.atleast_2d(np.cov(latents.T)) * count ** (-2 / (size + 4))
        return cls(latents, np.linalg.pinv(covariance))


def embed(
    points: np.ndarray, n_components: int, method: str, distances: np.ndarray | None = None
) -> np.ndarray:
    """scikit-learn's "isomap", "lle" or "laplacian" embedding [N, L] of points [N, D].

    Isomap can take their `distances` [N, N] in place of the Euclidean ones.
    """
    from sklearn import manifold

    options = {"n_components": n_components, "n_neighbors": max(NEIGHBOURS, n_components + 2)}
    methods = {
        "isomap": manifold.Isomap(**options, eigen_solver="dense"),
        "lle": manifold.LocallyLinearEmbedding(**options, reg=0.01, eigen_solver="dense"),
        "laplacian": manifold.SpectralEmbedding(**options, random_state=0),
    }
    if method not in methods:
        raise ValueError(f"The embedding must be one of {', '.join(methods)}, not {method}.")
    if distances is not None:
        return methods[method].set_params(metric="precomputed").fit_transform(distances)
    return methods[method].fit_transform(points.astype(float))


def fit_spectral(
    points: np.ndarray,
    n_components: int,
    method: str,
    n_centres: int,
    distances: np.ndarray | None = None,
) -> tuple[KernelMap, KernelMap]:
    """Sparse maps from points [N, D] to latents and back.

    The embedding of some points is extended to all. EM, with each posterior reduced to its mode,
    then moves the latents and the map from them in turn. `distances` are between the first
    `EMBEDDED` points, as `embed` takes them.
    """
    latents = embed(points[:EMBEDDED], n_components, method, distances)
    latents /= np.sqrt(latents.var(0).sum())
    encoder = fit_sparse_map(points[:EMBEDDED], latents, RBFBasis(n_centres))
    latents = encoder.transform(points)
    for _ in range(ROUNDS):
        decoder = fit_sparse_map(latents, points, RBFBasis(n_centres))
        noise = np.mean((decoder.transform(latents) - points) ** 2) + 1e-8
        precision = Prior.kernel_density(latents).precision
        latents = _descend(decoder, points, np.full_like(points, 1 / noise), latents, precision, 2)
    encoder = fit_sparse_map(points, latents, RBFBasis(n_centres))
    return encoder, fit_sparse_map(encoder.transform(points), points, RBFBasis(n_centres))


def expect(decoder: KernelMap, points: np.ndarray, noise: np.ndarray, prior: Prior) -> np.ndarray:
    """The posterior means [N, D] of points [N, D] whose NaN entries are unseen.

    `noise` [D] is the decoder's variance. The posterior has a mode under each of the prior's
    kernels; the likeliest few are found and averaged.
    """
    weights = np.isfinite(points) / noise
    points = np.nan_to_num(points)
    decoded = decoder.transform(prior.centres)
    ranks = (weights @ (decoded**2).T - 2 * (weights * points) @ decoded.T).argsort(1)
    modes, costs = [], []
    for centres in prior.centres[ranks[:, :STARTS].T]:
        latents = _descend(decoder, points, weights, centres, prior.precision, 3)
        modes.append(decoder.transform(latents))
        strayed = np.vecdot((latents - centres) @ prior.precision, latents - centres)
        costs.append(np.vecdot(weights, (points - modes[-1]) ** 2) + strayed)
    return np.einsum("nk,knd->nd", softmax(-np.transpose(costs) / 2), modes)


def _descend(
    decoder: KernelMap,
    points: np.ndarray,
    weights: np.ndarray,
    centres: np.ndarray,
    precision: np.ndarray,
    steps: int,
) -> np.ndarray:
    """Gauss-Newton on each point's posterior, under a Gaussian prior about its centre [N, L]."""
    latents = centres.astype(np.float32)
    for rows in chunks(len(points), _BATCH):
        for _ in range(steps):
            slopes = decoder.jacobian(latents[rows])
            weighted = slopes * weights[rows, None]
            pull = weighted @ (points[rows] - decoder.transform(latents[rows]))[..., None]
            pull += ((centres[rows] - latents[rows]) @ precision)[..., None]
            curvature = weighted @ slopes.swapaxes(1, 2) + precision
            latents[rows] += np.linalg.solve(curvature, pull)[..., 0]
    return latents
