"""The Bayesian mixture of experts with experts of their own for each limb."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from kinemix.models.ard import CHUNK, fit_regression
from kinemix.models.arrays import Arrays, nest, pack, part, unpack
from kinemix.models.bases import Basis
from kinemix.models.bme import BayesianMixtureOfExperts
from kinemix.models.estimator import check_examples, cluster
from kinemix.models.factored import FactoredMixture, Parts
from kinemix.models.gates import fit_many_gates
from kinemix.models.mixture import softmax
from kinemix.models.rows import chunks


@dataclass(eq=False)
class FactoredBME(BayesianMixtureOfExperts):
    """A two-level BME: gates choose the trunk's expert, and given that, further gates each limb's.

    The powers of `parts` take the place of `temperature`.
    """

    parts: Parts = field(kw_only=True)

    def fit(  # type: ignore[override]
        self,
        X: np.ndarray,
        Y: np.ndarray,
        guess: Callable[[np.ndarray], FactoredMixture] | None = None,
    ) -> Self:
        """Learn from inputs [N, I] and outputs [N, D].

        EM starts from the mixtures `guess(X)`, or else from k-means on each part's outputs.
        """
        check_examples(X, Y, 2 * self.n_experts)
        design, rng = self._fit_design(X, Y), np.random.default_rng(self.random_state)
        if guess:
            shares, links, log_noise, _ = self._responsibilities(guess, X, Y)
        else:
            clusters = [cluster(Y[:, e], self.n_experts, self.random_state) for e in self._entries]
            shares = np.stack(clusters, 1)
            links, log_noise = shares[:, 1:, None].repeat(self.n_experts, 2), 0 * shares
        # The parts have different examples, but one posterior of the weights has to serve them
        # all: that of an expert with an equal share of every example.
        share = np.full(len(Y), 1 / self.n_experts)
        pooled = fit_regression(design, Y - self.offset_, share)
        self.log_likelihoods_, gates = [], None
        for _ in range(self.max_iter):
            experts = []
            for k in range(self.n_experts):
                weights, slopes, noise = *np.zeros((2, *pooled.weights.shape)), 0 * pooled.noise
                for number, entries in enumerate(self._entries):
                    rows = shares[:, number, k], log_noise[:, number, k]
                    expert, slopes[:, entries] = self._fit_expert(design, Y, *rows, entries)
                    weights[:, entries], noise[entries] = expert.weights, expert.noise
                experts.append((replace(pooled, weights=weights, noise=noise), slopes))
            gates = self._fit_gates(design, shares[:, 0], gates)
            self._assemble(gates, experts)
            self.links_ = self._fit_links(design, shares[:, 0], links, rng)
            shares, links, log_noise, density = self._responsibilities(self._mixture, design, Y)
            self.log_likelihoods_.append(density)
            if self._settled():
                break
        return self

    def score(self, X: np.ndarray, Y: np.ndarray) -> float:
        """The mean log density of outputs [N, D] given inputs [N, I], with no powers."""
        plain = replace(self.parts, powers=np.ones(Y.shape[1]))
        mixture = replace(self._mixture(self.design(self.basis.transform(X))), parts=plain)
        return float(mixture.given(Y)[1].mean())

    def to_arrays(self) -> dict[str, np.ndarray]:
        parts = {"owners": self.parts.owners, "powers": self.parts.powers}
        return super().to_arrays() | pack("links", self.links_) | nest("parts", parts)

    @classmethod
    def from_arrays(cls, arrays: Arrays, basis: Basis | None = None) -> Self:
        plain = BayesianMixtureOfExperts.from_arrays(arrays, basis)
        model = cls(parts=Parts(**part("parts", arrays)))
        vars(model).update(vars(plain), links_=unpack("links", arrays))
        return model

    @property
    def _entries(self) -> list[np.ndarray]:
        return self.parts.entries

    def _fit_links(
        self, design: np.ndarray, trunk: np.ndarray, links: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Weights [F + 1, L K K]. An example trains the gates of one trunk mode, drawn for it."""
        drawn = (trunk.cumsum(1)[:, :-1] < rng.random((len(trunk), 1))).sum(1)
        table = np.zeros((design.shape[1], *links.shape[1:]), np.float32)
        for k in np.unique(drawn):
            table[:, :, k] = fit_many_gates(design[drawn == k], links[drawn == k, :, k])
        return table.reshape(len(table), -1)

    def _mixture(self, design: np.ndarray, uncertain: bool = True) -> FactoredMixture:
        plain, modes = super()._mixture(design, uncertain), self.n_experts
        logits = design.astype(np.float32, copy=False) @ self.links_
        links = softmax(logits.reshape(*design.shape[:-1], len(self._entries) - 1, modes, modes))
        return FactoredMixture(plain.weights, plain.means, plain.variances, links, self.parts)

    def _responsibilities(
        self, predict: Callable[[np.ndarray], FactoredMixture], X: np.ndarray, Y: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """The E-step: shares [N, L + 1, K], links, mean log variances, and the mean likelihood."""
        averaging, results = self.parts.pooling / self.parts.pooling.sum(0), []
        for rows in chunks(len(Y), CHUNK):
            mixture, densities = predict(X[rows]).given(Y[rows])
            log_noise = (np.log(mixture.variances) @ averaging).swapaxes(1, 2)
            results.append((mixture.marginals().astype(float), mixture.links, log_noise, densities))
        shares, links, log_noise, densities = map(np.concatenate, zip(*results, strict=True))
        return shares, links, log_noise, float(densities.mean())
