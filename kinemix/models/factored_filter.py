"""The filter for factored mixtures: one for the whole, and one for each limb's own modes."""

from dataclasses import replace

import numpy as np
from numba import njit

from kinemix.models.factored import FactoredMixture, Parts
from kinemix.models.filter import Dynamics, MixtureFilter
from kinemix.models.mixture import Mixture

_USUAL = Dynamics()
_LIMB_RENEWAL = 0.5  # per s; more keeps a limb's weak modes heavier, but makes the limb shake


class FactoredFilter:
    """Takes the parameters and the steps of `MixtureFilter`, which it is for plain mixtures."""

    def __init__(self, scales: np.ndarray, temperature: float, dynamics: Dynamics = _USUAL) -> None:
        self._scales, self._dynamics = scales, dynamics
        self._whole = MixtureFilter(scales, temperature, dynamics)
        self._limbs: list[MixtureFilter] = []

    def reset(self) -> None:
        """Start afresh at the next step."""
        for one in (self._whole, *self._limbs):
            one.reset()

    def step(self, time: float, experts: Mixture, rates: np.ndarray | None = None) -> Mixture:
        """Take p(x|r) at `time`, and return the posterior, with each part's heaviest mode first."""
        if not isinstance(experts, FactoredMixture):
            return self._whole.step(time, experts, rates)
        parts = experts.parts
        self._limbs = self._limbs or self._limb_filters(parts)
        whole = self._whole.step(time, experts.collapsed(), rates)
        gates = self._whole.shares @ experts.links
        means, variances = whole.means.copy(), whole.variances.copy()
        for limb, entries in enumerate(parts.entries[1:]):
            own = Mixture(gates[limb], experts.means[:, entries], experts.variances[:, entries])
            moving = None if rates is None else rates[:, entries[entries < rates.shape[1]]]
            own = self._limbs[limb].step(time, own, moving)
            gates[limb], means[:, entries], variances[:, entries] = vars(own).values()
        links = _link(
            whole.weights, whole.means, whole.variances, gates, means, parts.owners, parts.powers
        )
        return FactoredMixture(whole.weights, means, variances, links, parts)

    def _limb_filters(self, parts: Parts) -> list[MixtureFilter]:
        dynamics = replace(self._dynamics, renewal=_LIMB_RENEWAL)
        return [
            MixtureFilter(self._scales[entries], 1 / parts.powers[entries].mean(), dynamics)
            for entries in parts.entries[1:]
        ]


@njit(cache=True, nogil=True)
def _link(
    weights: np.ndarray,
    means: np.ndarray,
    variances: np.ndarray,
    gates: np.ndarray,
    limbs: np.ndarray,
    owners: np.ndarray,
    powers: np.ndarray,
) -> np.ndarray:
    """[L, K, K] the chance of each limb's mode j, given the whole's mode k, by Bayes' rule.

    It goes by how well the means `limbs` [K, D], of weights `gates` [L, K], suit those modes.
    """
    count = len(weights)
    logs = np.zeros((len(gates), count, count))
    for k, d in np.ndindex(means.shape):
        if owners[d]:
            constant = np.log(variances[k, d])
            for j in range(count):
                square = (limbs[j, d] - means[k, d]) ** 2 / variances[k, d]
                logs[owners[d] - 1, k, j] -= powers[d] * (square + constant) / 2
    for limb in range(len(gates)):
        for j in range(count):
            total = -np.inf
            for k in range(count):
                logs[limb, k, j] += np.log(weights[k] + 1e-300)
                total = np.logaddexp(total, logs[limb, k, j])
            for k in range(count):
                logs[limb, k, j] += np.log(gates[limb, j] + 1e-300) - total
        for k in range(count):
            total = -np.inf
            for j in range(count):
                total = np.logaddexp(total, logs[limb, k, j])
            for j in range(count):
                logs[limb, k, j] -= total
    return np.exp(logs)
