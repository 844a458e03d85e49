"""Basis functions: the fixed nonlinearity in front of linear gates and experts."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np


class Basis(Protocol):
    def fit(self, X: np.ndarray) -> Self:
        """Adapt to inputs [N, I]."""

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Features [..., F] of inputs [..., I]."""


@dataclass(frozen=True)
class LinearBasis:
    """The inputs themselves."""

    def fit(self, X: np.ndarray) -> Self:
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return X


@dataclass(eq=False)
class RBFBasis:
    """Gaussian kernels on up to `n_centres` of the training inputs.

    `width` is their standard deviation, as a share of the root-mean-square distance between inputs.
    """

    n_centres: int = 200
    width: float = 0.5
    random_state: int | None = 0

    def fit(self, X: np.ndarray) -> Self:
        chosen = np.random.default_rng(self.random_state).permutation(len(X))[: self.n_centres]
        spread = max(2 * float(X.var(0).sum()), 1e-12)
        return self.place(X[chosen], 0.5 / (self.width**2 * spread))

    def place(self, centres: np.ndarray, gamma: float) -> Self:
        """Use the kernels exp(-gamma |x - c|²) on `centres` [F, I]."""
        self.centres_, self.gamma_ = centres, gamma
        # Distances come from one matrix product, which is exact only near the origin.
        self._origin = centres.mean(0)
        self._slopes = 2 * gamma * (centres - self._origin).T
        self._offsets = gamma * ((centres - self._origin) ** 2).sum(1)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        X = X - self._origin
        return np.exp(X @ self._slopes - self._offsets - self.gamma_ * (X * X).sum(-1)[..., None])
