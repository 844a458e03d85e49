"""Sparse Bayesian linear regression with automatic relevance determination (ARD).

The model, for basis function j, output d and an example n of weight s_n, is

    y_nd ~ N(phi_n . w_d, noise_d / s_n)        w_jd ~ N(0, noise_d / precision_j).

As the outputs share their precisions, one factorisation serves them all. The precisions follow
MacKay's fixed-point rule (Tipping 2001, "Sparse Bayesian learning and the relevance vector
machine"), which usually raises the evidence but is not bound to at every step.
"""

from dataclasses import dataclass

import numpy as np

from kinemix.models.rows import chunks

CHUNK = 4096  # rows at a time: bounds both memory and the rounding of float32 sums


@dataclass(frozen=True)
class Regression:
    """The posterior over F basis functions. Pruned ones have infinite precision and zero rows."""

    weights: np.ndarray  # [F, D]
    root: np.ndarray  # [F, F] output d's weights have covariance `noise[d] * root @ root.T`
    precisions: np.ndarray  # [F]
    noise: np.ndarray  # [D]
    evidence: float  # log p(Y | precisions, noise), leaving out the examples' own weights


def weighted_product(left: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`left.T @ diag(weights) @ right` in float64, multiplied in the precision of `left`."""
    total = np.zeros((left.shape[1], right.shape[1]))
    roots = np.sqrt(weights).astype(left.dtype)[:, None]
    for rows in chunks(len(left), CHUNK):
        scaled = left[rows] * roots[rows]
        # NumPy halves the work when both factors are one array.
        total += scaled.T @ (scaled if right is left else right[rows] * roots[rows])
    return total


def update_precisions(determined: np.ndarray, size: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """MacKay's rule, for basis functions of which the data determine `determined` weights.

    `size` is their weights' sum of squares and `scale` the precision that the data give them.
    """
    precisions = np.maximum(determined, 1e-12) / np.maximum(size, 1e-100)
    # The floor keeps the posterior positive definite despite rounding in float32 Gram matrices.
    return np.where(precisions > 1e3 * scale, np.inf, np.maximum(precisions, 1e-6 * scale))


def fit_regression(
    design: np.ndarray,
    Y: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    count: float | None = None,
    penalty: np.ndarray | None = None,
    precisions: np.ndarray | None = None,
    max_iter: int = 200,
) -> Regression:
    """Regress outputs [N, D] on `design` [N, F], maximising the evidence and pruning.

    `weights` [N] multiply the examples' precisions, and `count` is how many examples they stand
    for (by default their sum). `penalty` [F, F] adds to the prior precision. `precisions` [F] is
    where to start; with `max_iter=0` they are kept.
    """
    weights = np.ones(len(Y)) if weights is None else weights
    count = float(weights.sum()) if count is None else count
    gram, cross = weighted_product(design, design, weights), weighted_product(design, Y, weights)
    squares = weights @ np.square(Y, dtype=float)
    scale = gram.diagonal()
    if precisions is None:
        precisions = np.where(scale > 0, scale / count, np.inf)
    precisions = precisions.copy()
    previous = -np.inf
    for step in range(max_iter + 1):
        kept = np.flatnonzero(np.isfinite(precisions))
        block, alpha = np.ix_(kept, kept), precisions[kept]
        prior = np.diag(alpha) if penalty is None else np.diag(alpha) + penalty[block]
        root = np.triu(np.linalg.inv(np.linalg.cholesky(gram[block] + prior)).T)
        whitened = root.T @ cross[kept]
        mean = root @ whitened
        residual = np.maximum(squares - (whitened**2).sum(0), 1e-6 * squares + 1e-12)
        noise = residual / count
        if penalty is None:
            volume, undetermined = np.log(alpha).sum(), 1 / alpha
        else:
            volume, undetermined = np.linalg.slogdet(prior)[1], np.linalg.inv(prior).diagonal()
        occam = volume / 2 + np.log(root.diagonal()).sum()
        evidence = len(noise) * occam - count / 2 * np.log(2 * np.pi * np.e * noise).sum()
        if step == max_iter or abs(evidence - previous) < 1e-6 * count * len(noise):
            break
        previous = evidence
        determined = alpha * (undetermined - (root**2).sum(1))
        precisions[kept] = update_precisions(determined, (mean**2 / noise).mean(1), scale[kept])
    full_mean, full_root = np.zeros_like(cross), np.zeros_like(gram)
    full_mean[kept], full_root[block] = mean, root
    return Regression(full_mean, full_root, precisions, noise, float(evidence))


def fit_log_variances(design: np.ndarray, residuals: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weights [F, D] under which `exp(design @ weights)` is the variance of residuals [N, D].

    The last column of `design` must be 1. A sparse fit to the log squares gives a start that no
    outlier can move far. Fisher scoring on squares clipped at three standard deviations (Huber's
    second proposal) then removes its bias.
    """
    squares = np.square(residuals, dtype=design.dtype)
    squares += (1e-4 * np.average(squares, 0, weights) + 1e-20).astype(design.dtype)
    logs = np.log(squares)
    level = np.average(logs, 0, weights)
    logs -= level
    start = fit_regression(design, logs, weights)
    base = (level + 1.27).astype(design.dtype)  # E log chi-squared(1) is -1.27
    covariance = start.root @ start.root.T
    shrinkage = np.where(np.isfinite(start.precisions), start.precisions, 0)[:, None]
    slopes = start.weights
    for _ in range(4):
        excess = squares * np.exp(-(design @ slopes.astype(design.dtype) + base).clip(-60, 60))
        excess = np.minimum(excess, 9) - 0.995  # the mean of a clipped chi-squared(1)
        shift = np.average(excess, 0, weights)
        excess -= shift
        base += np.log1p(shift)
        score = weighted_product(design, excess, weights) - shrinkage * slopes
        # Shortened, because a full step overshoots where the variance is still far too small.
        slopes = slopes + 0.7 * covariance @ score
    slopes[-1] += base
    return slopes
