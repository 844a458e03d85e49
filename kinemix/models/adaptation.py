"""Updating a fitted mixture of experts from a few new inputs, with or without their outputs.

The training set is gone, but each expert's posterior says which weights it pinned down. Widened,
that posterior is the prior of the update, and a graph over the new inputs adds the manifold's.
"""

from copy import deepcopy
from itertools import product

import numpy as np

from kinemix.models.ard import fit_regression
from kinemix.models.bme import BayesianMixtureOfExperts
from kinemix.models.factored import responsibilities
from kinemix.models.gates import fit_gates
from kinemix.models.manifold import roughness

GATE_FREEDOM = 0.7  # the standard deviation of a gate's change in log odds, at a stiffness of 1
SHIFT_FREEDOM = 0.3  # that of a shift common to all inputs, in units of the noise


def adapt_experts(
    model: BayesianMixtureOfExperts,
    X: np.ndarray,
    Y: np.ndarray,
    graph: tuple[np.ndarray, np.ndarray],
    *,
    temperature: float = 1.0,
    stiffness: float = 1.0,
    smoothness: float = 1.0,
) -> BayesianMixtureOfExperts:
    """A copy of `model` whose gates and means suit inputs [N, I] and outputs [N, D].

    Rows of NaN in `Y` are unlabelled. `graph` is edges [E, 2] and their weights [E]. `stiffness`
    is how many labels the old model counts as at a typical input, and `smoothness` how many an
    edge of weight 1 counts as. The noise stays as it was, and so do the gates of a factored
    model's limbs.
    """
    design = model.design(model.basis.transform(X)).astype(float)
    parts = responsibilities(model.predict_mixture(X), Y, temperature)
    labelled, trunk = np.isfinite(Y).all(1), parts[0][1]
    model = deepcopy(model)
    weights, (edges, strengths) = model.weights(), graph
    roots = [_widen(root, design, stiffness) for root in weights.roots.swapaxes(0, 1)]
    ones = np.ones(design.shape[1] + 1)

    for (entries, shares), (k, root) in product(parts, enumerate(roots)):
        # An expert is asked to be smooth only where it is responsible for both ends of an edge.
        prior = roughness(design, edges, smoothness * strengths * shares[edges, k].prod(1))
        means, penalty = _smooth(weights.means[:, k, entries], root, prior)
        if (share := shares[labelled, k]).sum() > 0.01:
            misses = (Y[labelled] - model.offset_)[:, entries] - design[labelled] @ means
            update = fit_regression(
                design[labelled] @ root, misses, share, penalty=penalty, precisions=ones, max_iter=0
            )
            means += root @ update.weights
        weights.means[:, k, entries] = means

    # The gates keep no posterior of their own, so they borrow the experts' mean covariance.
    values, vectors = np.linalg.eigh(np.mean([root @ root.T for root in roots], 0))
    root = GATE_FREEDOM * vectors * np.sqrt(values.clip(0))
    prior = roughness(design, edges, smoothness * strengths / GATE_FREEDOM**2)
    weights.gates[:], penalty = _smooth(weights.gates, root, prior)
    if labelled.any():
        change = fit_gates(
            design[labelled] @ root,
            trunk[labelled],
            steps=6,
            penalty=penalty,
            offsets=design[labelled] @ weights.gates,
            ard=False,
        )
        weights.gates[:] += root @ change.weights
    return model


def _widen(root: np.ndarray, design: np.ndarray, stiffness: float) -> np.ndarray:
    """A covariance's root, scaled to let predictions at `design` vary by 1 / sqrt(stiffness).

    One more column lets them all shift together, since a new scene brings a bias.
    """
    root = root / np.sqrt(np.mean(((design @ root) ** 2).sum(1)) + 1e-30)
    return np.column_stack([root, SHIFT_FREEDOM * np.eye(len(root))[-1]]) / np.sqrt(stiffness)


def _smooth(mean: np.ndarray, root: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Multiply N(`mean`, `root @ root.T`) by a zero-mean Gaussian of precision `prior`.

    Returns the new mean, and the precision that is added in the coordinates of `root`.
    """
    penalty = root.T @ prior @ root
    change = np.linalg.solve(np.eye(len(penalty)) + penalty, root.T @ prior @ mean)
    return mean - root @ change, penalty
