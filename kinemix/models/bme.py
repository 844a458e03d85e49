"""The Bayesian mixture of experts: a multimodal p(y | x) with sparse gates and experts."""

from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Self

import numpy as np

from kinemix.models.ard import CHUNK, Regression, fit_log_variances, fit_regression
from kinemix.models.arrays import Arrays, pack, unpack
from kinemix.models.bases import Basis, LinearBasis
from kinemix.models.estimator import MixtureRegressor, check_examples, cluster, posterior
from kinemix.models.gates import Gates, fit_gates
from kinemix.models.mixture import Mixture, softmax
from kinemix.models.rows import chunks

NEGLIGIBLE = 1e-3  # an expert skips examples for which it is less responsible than this
LOG_NOISE_RANGE = (-12.0, 3.0)  # about each output's own log variance; bounds extrapolation


class Weights(NamedTuple):
    """What multiplies the F standardised basis functions and the constant, which is last."""

    gates: np.ndarray  # [F + 1, K]
    means: np.ndarray  # [F + 1, K, D] about `offset_`
    log_noise: np.ndarray  # [F + 1, K, D]
    roots: np.ndarray  # [F + 1, K, F + 1] each expert's `Regression.root`


@dataclass(eq=False)
class BayesianMixtureOfExperts(MixtureRegressor):
    """Softmax gates over Gaussian experts, all linear in one basis and under ARD priors.

    Each round of EM refits the experts and gates to the responsibilities while maximising their
    evidence, which prunes basis functions, and then updates the responsibilities.

    `temperature` divides the experts' log-likelihoods in the E-step. Raise it when the outputs are
    correlated, for a diagonal Gaussian then counts the same evidence many times.
    With `heteroscedastic`, each output's log noise variance is linear in the basis too.

    After `fit`, `experts_` and `gates_` hold the posteriors, and `log_likelihoods_` the mean
    tempered log-likelihood after each round.
    """

    _stored: ClassVar[tuple[str, ...]] = ("centre", "scale", "offset", "noise", "limits")

    n_experts: int = 5
    basis: Basis = field(default_factory=LinearBasis)
    temperature: float = 1.0
    heteroscedastic: bool = False
    max_iter: int = 30
    tol: float = 1e-4
    random_state: int | None = 0

    def fit(
        self,
        X: np.ndarray,
        Y: np.ndarray,
        responsibilities: np.ndarray | None = None,
        variances: np.ndarray | None = None,
    ) -> Self:
        """Learn from inputs [N, I] and outputs [N, D]. float32 features are fitted in float32.

        EM starts from `responsibilities` [N, K], or else from k-means on the outputs. Noise
        `variances` [N, K, D] weight the examples in the first round of a heteroscedastic fit.
        """
        check_examples(X, Y, 2 * self.n_experts)
        design = self._fit_design(X, Y)
        if responsibilities is None:
            responsibilities = cluster(Y, self.n_experts, self.random_state)
        shares = np.array(responsibilities, float)
        log_noise = np.zeros_like(shares) if variances is None else np.log(variances).mean(-1)
        self.log_likelihoods_: list[float] = []
        gates = None
        for _ in range(self.max_iter):
            experts = [
                self._fit_expert(design, Y, shares[:, k], log_noise[:, k])
                for k in range(self.n_experts)
            ]
            gates = self._fit_gates(design, shares, gates)
            self._assemble(gates, experts)
            self.log_likelihoods_.append(self._expect(design, Y, shares, log_noise))
            if self._settled():
                break
        return self

    def predict_mixture(self, X: np.ndarray) -> Mixture:
        """p(y | x) in float32 for inputs [..., I]. Variances include the weights' uncertainty."""
        return self._mixture(self.design(self.basis.transform(X)))

    def weights(self) -> Weights:
        """Views of the fitted weights: changing them changes the model."""
        (modes, size), rows = self.noise_.shape, len(self.table_)
        gates, *rest = np.split(self.table_, modes * (1 + size * np.arange(3)), axis=1)
        return Weights(gates, *(block.reshape(rows, modes, -1) for block in rest))

    def scale_noise(self, factors: np.ndarray) -> None:
        """Multiply the noise variance of each output by `factors` [D]."""
        self.weights().log_noise[-1] += np.log(factors)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """What prediction needs, apart from the basis."""
        vectors = {name: getattr(self, f"{name}_").astype(np.float32) for name in self._stored}
        return vectors | pack("table", self.table_)

    @classmethod
    def from_arrays(cls, arrays: Arrays, basis: Basis | None = None) -> Self:
        """The inverse of `to_arrays`, given the fitted basis unless it was linear."""
        model = cls(len(arrays["noise"]), basis or LinearBasis())
        vars(model).update({f"{name}_": arrays[name] for name in cls._stored})
        model.table_ = unpack("table", arrays)
        return model

    def design(self, features: np.ndarray) -> np.ndarray:
        """The basis's `features` [..., F], standardised, and a constant."""
        design = np.ones((*features.shape[:-1], len(self.centre_) + 1), self.centre_.dtype)
        design[..., :-1] = (features - self.centre_) * self.scale_
        return design

    def _fit_design(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        """Fit the basis and the standardisation, and return the examples' `design`."""
        features = self.basis.fit(X).transform(X)
        features = features.astype(np.result_type(features, np.float32), copy=False)
        self.centre_ = features.mean(0, dtype=float).astype(features.dtype)
        self.scale_ = 1 / np.maximum(features.std(0), 1e-4 * features.std() + 1e-12)
        self.offset_ = Y.mean(0, dtype=float).astype(np.float32)
        self.limits_ = np.add.outer(LOG_NOISE_RANGE, np.log(Y.var(0) + 1e-12)).astype(np.float32)
        return self.design(features)

    def _settled(self) -> bool:
        return len(self.log_likelihoods_) > 2 and np.ptp(self.log_likelihoods_[-3:]) < self.tol

    def _fit_expert(
        self,
        design: np.ndarray,
        Y: np.ndarray,
        share: np.ndarray,
        log_noise: np.ndarray,
        outputs: np.ndarray | slice = slice(None),
    ) -> tuple[Regression, np.ndarray]:
        """One expert's regression, and the weights [F + 1, D] of its log noise variances."""
        if share.sum() < 2:  # an expert left with nothing stays broad instead of collapsing
            share = np.full(len(share), 2 / min(len(share), 1000))
        rows = share > NEGLIGIBLE
        design, Y, share = design[rows], Y[:, outputs][rows] - self.offset_[outputs], share[rows]
        weights = share
        if self.heteroscedastic:
            weights = share * np.exp(np.average(log_noise[rows], 0, share) - log_noise[rows])
        expert = fit_regression(design, Y, weights, count=share.sum())
        if self.heteroscedastic:
            residuals = Y - design @ expert.weights.astype(design.dtype)
            return expert, fit_log_variances(design, residuals, share)
        constant = np.zeros_like(expert.weights)
        constant[-1] = np.log(expert.noise)
        return expert, constant

    def _fit_gates(self, design: np.ndarray, shares: np.ndarray, start: Gates | None) -> Gates:
        return fit_gates(design, shares.astype(design.dtype), start, steps=3 if start else 8)

    def _assemble(self, gates: Gates, experts: list[tuple[Regression, np.ndarray]]) -> None:
        """Lay all weights side by side, so that a prediction is one matrix product."""
        self.gates_, self.experts_ = gates, [expert for expert, _ in experts]
        self.noise_ = np.array([expert.noise for expert in self.experts_], np.float32)
        columns = [gates.weights, *(expert.weights for expert in self.experts_)]
        columns += [log_noise for _, log_noise in experts]
        columns += [expert.root for expert in self.experts_]
        self.table_ = np.concatenate(columns, 1, dtype=np.float32)

    def _mixture(self, design: np.ndarray, uncertain: bool = True) -> Mixture:
        modes, size = self.noise_.shape
        batch, end = design.shape[:-1], modes * (1 + 2 * size)
        table = self.table_ if uncertain else self.table_[:, :end]
        outputs = design.astype(np.float32, copy=False) @ table
        moments = outputs[..., modes:end].reshape(*batch, 2, modes, size)
        log_noise = np.minimum(np.maximum(moments[..., 1, :, :], self.limits_[0]), self.limits_[1])
        variances = np.exp(log_noise)
        if uncertain:
            spread = outputs[..., end:].reshape(*batch, modes, len(table))
            variances += np.vecdot(spread, spread)[..., None] * self.noise_
        means = moments[..., 0, :, :] + self.offset_
        return Mixture(softmax(outputs[..., :modes]), means, variances)

    def _expect(
        self, design: np.ndarray, Y: np.ndarray, shares: np.ndarray, log_noise: np.ndarray
    ) -> float:
        """The E-step: update `shares` and `log_noise` [N, K], and return the mean likelihood."""
        total = 0.0
        for rows in chunks(len(Y), CHUNK):
            mixture = self._mixture(design[rows], uncertain=False)
            shares[rows], densities = posterior(mixture, Y[rows], self.temperature)
            log_noise[rows] = np.log(mixture.variances).mean(-1)
            total += densities.sum(dtype=float)
        return total / len(Y)
