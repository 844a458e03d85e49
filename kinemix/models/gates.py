"""Sparse Bayesian softmax classification, by Newton's method and Laplace's approximation."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from kinemix.models.ard import update_precisions, weighted_product
from kinemix.models.mixture import softmax

CURVATURE_ROWS = 20_000  # enough to estimate the Hessian; the gradient always uses every row
# Prior deviations of a logit in `fit_many_gates`: from all inputs together, and of the constant.
_LOGIT_SPREAD, _BIAS_SPREAD = 3.0, 5.0


@dataclass(frozen=True)
class Gates:
    """Class probabilities are `softmax(design @ weights)`."""

    weights: np.ndarray  # [F, K]
    precisions: np.ndarray  # [F] shared by the classes; infinite where pruned


def fit_gates(
    design: np.ndarray,
    targets: np.ndarray,
    start: Gates | None = None,
    *,
    steps: int = 20,
    penalty: np.ndarray | None = None,
    offsets: np.ndarray | float = 0.0,
    ard: bool = True,
) -> Gates:
    """Fit soft labels [N, K] from `design` [N, F], alternating weights and ARD precisions.

    `penalty` [F, F] adds to the prior precision of each class's weights, and `offsets` [N, K] to
    the logits. Without `ard` the precisions stay as they start.
    """
    size, classes = design.shape[1], targets.shape[1]
    start = start or Gates(np.zeros((size, classes)), np.ones(size))
    weights, precisions = start.weights.copy(), start.precisions.copy()
    scale = np.einsum("nf,nf->f", design, design) / 4 + 1e-12
    for _ in range(steps):
        kept = np.flatnonzero(np.isfinite(precisions))
        alpha = precisions[kept]
        prior = np.diag(alpha) if penalty is None else np.diag(alpha) + penalty[np.ix_(kept, kept)]
        columns = design if len(kept) == size else design[:, kept]
        weights[kept], variances, converged = _newton_step(
            columns, targets, weights[kept], prior, offsets
        )
        if ard and converged:  # Laplace's approximation holds only near the mode
            determined = alpha * (classes * np.linalg.inv(prior).diagonal() - variances)
            precisions[kept] = update_precisions(
                determined, (weights[kept] ** 2).sum(1), scale[kept]
            )
            weights[np.isinf(precisions)] = 0
    return Gates(weights, precisions)


def fit_many_gates(design: np.ndarray, targets: np.ndarray, steps: int = 30) -> np.ndarray:
    """Weights [F, G, K] of G gates for soft labels [N, G, K], under one fixed Gaussian prior.

    `design` [N, F] is standardised, and its last column is 1. L-BFGS takes a small part of the
    time that Newton's method and ARD would.
    """
    from scipy.optimize import minimize

    count, size = design.shape
    prior = np.append(np.full(size - 1, (size - 1) / _LOGIT_SPREAD**2), _BIAS_SPREAD**-2)
    # In these coordinates the curvature is nearly the same in all directions.
    curvature = weighted_product(design, design, np.full(count, 1 / targets.shape[-1]))
    root = np.linalg.inv(np.linalg.cholesky(curvature + np.diag(prior))).T

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights = root @ point.reshape(size, -1)
        chances = softmax((design @ weights.astype(design.dtype)).reshape(targets.shape))
        pull = prior[:, None] * weights
        value = (weights * pull).sum() / 2 - (targets * np.log(chances + 1e-37)).sum(dtype=float)
        slope = design.T @ (chances - targets).reshape(count, -1).astype(design.dtype) + pull
        return value, (root.T @ slope).ravel()

    start = np.zeros(size * targets[0].size)
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": steps}).x
    return (root @ found.reshape(size, -1)).reshape(size, *targets.shape[1:])


def _newton_step(
    design: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    prior: np.ndarray,
    offsets: np.ndarray | float,
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Better weights, their posterior variances [F] summed over classes, and if they settled."""

    def loss(candidate: np.ndarray) -> tuple[float, np.ndarray]:
        chances = softmax(design @ candidate.astype(design.dtype) + offsets)
        misfit = -(targets * np.log(chances + 1e-37)).sum(dtype=float)
        return misfit + (candidate * (prior @ candidate)).sum() / 2, chances

    before, chances = loss(weights)
    gradient = weighted_product(design, targets - chances, np.ones(len(design))) - prior @ weights
    covariance = np.linalg.inv(_hessian(design, chances, prior))
    step = (covariance @ gradient.T.ravel()).reshape(weights.shape[::-1]).T
    variances = covariance.diagonal().reshape(weights.shape[::-1]).sum(0)
    for length in 0.5 ** np.arange(12):
        after = loss(weights + length * step)[0]
        if after <= before:
            return weights + length * step, variances, before - after < 0.05 * after + 1
    return weights, variances, True


def _hessian(design: np.ndarray, chances: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """[K F, K F], built from pairs of classes: few rows are in doubt between any two."""
    size, classes = len(prior), chances.shape[1]
    hessian = np.kron(np.eye(classes), prior).reshape(classes, size, classes, size)
    stride = len(design) // CURVATURE_ROWS + 1
    design, chances = design[::stride], chances[::stride]
    for a, b in combinations(range(classes), 2):
        doubt = chances[:, a] * chances[:, b]
        rows = doubt > 1e-5
        doubtful = design[rows]
        gram = weighted_product(doubtful, doubtful, stride * doubt[rows])
        for row, column, sign in ((a, a, 1), (b, b, 1), (a, b, -1), (b, a, -1)):
            hessian[row, :, column] += sign * gram
    return hessian.reshape(classes * size, classes * size)
