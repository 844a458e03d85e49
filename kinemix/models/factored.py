"""Mixtures in which parts of the output, such as limbs, have their own modes given the rest.

    p(x) = sum_k w_k N(trunk | k) prod_l sum_j links_lkj N(limb l | j)

K Gaussians per part thus stand for K ** (L + 1) combinations.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numba import njit

from kinemix.models.estimator import posterior
from kinemix.models.mixture import Mixture, share_out, softmax


@dataclass(frozen=True, eq=False)
class Parts:
    """How D entries are divided among a trunk and L limbs."""

    owners: np.ndarray  # [D] 0 for the trunk, and 1 to L for the limbs
    # [D] the power on each entry's likelihood when modes are compared. It is below 1 for entries
    # that repeat each other, and 0 for those that should follow the modes without making them.
    powers: np.ndarray

    @cached_property
    def entries(self) -> list[np.ndarray]:
        """The indices of each part's entries, the trunk's first."""
        return [np.flatnonzero(self.owners == part) for part in range(self.owners.max() + 1)]

    @cached_property
    def pooling(self) -> np.ndarray:
        """[D, L + 1] from the entries' log-likelihoods to the parts'."""
        return (np.eye(len(self.entries))[self.owners] * self.powers[:, None]).astype(np.float32)


@dataclass(frozen=True)
class FactoredMixture(Mixture):
    """Row k of `means` holds the k-th mode of every part. `weights` are the trunk's."""

    links: np.ndarray  # [..., L, K, K] the chance of each limb's mode j, given the trunk's mode k
    parts: Parts

    @classmethod
    def of(cls, mixture: Mixture, parts: Parts) -> "FactoredMixture":
        """`mixture` itself if it is factored, or else with the limbs tied to the trunk."""
        if isinstance(mixture, FactoredMixture):
            return mixture
        *batch, modes = mixture.weights.shape
        shape = (*batch, len(parts.entries) - 1, modes, modes)
        tied = np.broadcast_to(np.eye(modes, dtype=np.float32), shape)
        return cls(mixture.weights, mixture.means, mixture.variances, tied, parts)

    def __getitem__(self, rows: Any) -> Self:
        arrays = self.weights, self.means, self.variances, self.links
        return type(self)(*(array[rows] for array in arrays), self.parts)  # type: ignore[call-arg]

    def marginals(self) -> np.ndarray:
        """The weights [..., L + 1, K] of each part's modes."""
        limbs = (self.weights[..., None, None, :] @ self.links)[..., 0, :]
        return np.concatenate([self.weights[..., None, :], limbs], -2)

    def blend(self, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance [..., D] when each part's modes have `shares` [..., L + 1, K]."""
        shares = shares.swapaxes(-1, -2).astype(self.means.dtype)[..., self.parts.owners]
        mean = (shares * self.means).sum(-2)
        return mean, (shares * (self.variances + (self.means - mean[..., None, :]) ** 2)).sum(-2)

    def mean(self) -> np.ndarray:
        return self.blend(self.marginals())[0]

    def best(self) -> np.ndarray:
        """The heaviest mode [..., D] of the trunk, with each limb's mean given that."""
        return self.collapsed().best()

    def collapsed(self) -> Mixture:
        """K modes of the whole: each of the trunk's, with its limbs' modes merged."""
        shape = self.means.shape
        means, variances = (
            np.array(a.reshape(-1, *shape[-2:])) for a in (self.means, self.variances)
        )
        links = np.array(self.links.reshape(-1, *self.links.shape[-3:]), means.dtype)
        _merge_limbs(means, variances, links, self.parts.owners)
        return Mixture(self.weights, means.reshape(shape), variances.reshape(shape))

    def limb(self, limb: int) -> Mixture:
        """One limb's modes over all entries, the rest being as in `best`."""
        own, best = self.parts.owners == limb + 1, self.best()[..., None, :]
        weights = self.marginals()[..., limb + 1, :]
        return Mixture(weights, np.where(own, self.means, best), self.variances)

    def given(self, points: np.ndarray) -> tuple["FactoredMixture", np.ndarray]:
        """The modes' responsibilities for `points` [..., D], and their log densities [...].

        Each entry's likelihood is raised to its power.
        """
        fits = self.log_densities(points) @ self.parts.pooling
        limbs = fits.swapaxes(-1, -2)[..., 1:, None, :]
        links, support = share_out(np.log(self.links + 1e-37) + limbs)
        joint = np.log(self.weights + 1e-37) + fits[..., 0] + support[..., 0].sum(-2)
        shares = replace(self, weights=softmax(joint), links=np.exp(links))
        return shares, np.logaddexp.reduce(joint, axis=-1)


@njit(cache=True, fastmath=True, nogil=True)
def _merge_limbs(
    means: np.ndarray, variances: np.ndarray, links: np.ndarray, owners: np.ndarray
) -> None:
    """Replace the limbs' entries of modes [N, K, D] with their moments given each trunk mode."""
    count, modes, size = means.shape
    own = np.empty((2, modes))
    for n, d in np.ndindex((count, size)):
        if owners[d] == 0:
            continue
        for j in range(modes):
            own[0, j], own[1, j] = means[n, j, d], variances[n, j, d]
        for k in range(modes):
            mean = variance = 0.0
            for j in range(modes):
                mean += links[n, owners[d] - 1, k, j] * own[0, j]
            for j in range(modes):
                variance += links[n, owners[d] - 1, k, j] * (own[1, j] + (own[0, j] - mean) ** 2)
            means[n, k, d], variances[n, k, d] = mean, variance


def responsibilities(
    mixture: Mixture, Y: np.ndarray, temperature: float
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each part of any mixture, its entries and its modes' shares [N, K] in outputs [N, D].

    A plain mixture is one part, whose log-likelihoods are divided by `temperature`. Rows of NaN
    keep the mixture's own weights.
    """
    known = np.isfinite(Y).all(1)
    if isinstance(mixture, FactoredMixture):
        entries, shares = mixture.parts.entries, mixture.marginals().astype(float)
        shares[known] = mixture[known].given(Y[known])[0].marginals()
    else:
        entries, shares = [np.arange(Y.shape[1])], mixture.weights[:, None].astype(float)
        shares[known, 0] = posterior(mixture[known], Y[known], temperature)[0]
    return list(zip(entries, shares.swapaxes(0, 1), strict=True))
