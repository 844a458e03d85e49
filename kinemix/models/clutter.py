"""Linear maps that suppress what changes with the background (Kanaujia 2010, 5.4 and 5.5).

Both learn from *chunklets* X [N, V, D]: N scenes, each described in V views.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import eigh, solve

from kinemix.models.estimator import Estimator


@dataclass(eq=False)
class ClutterSuppressor(Estimator, ABC):
    """Keeps the directions with the largest ratio of one scatter to another.

    `ridge` is added to each covariance that is inverted, as a share of its mean eigenvalue.
    """

    n_components: int = 256
    ridge: float = 0.05

    def fit(self, X: np.ndarray) -> Self:
        if X.ndim != 3 or min(X.shape[:2]) < 2 or not np.isfinite(X).all():
            raise ValueError(f"Expected finite chunklets [N > 1, V > 1, D], not {X.shape}.")
        self.mean_ = X.mean((0, 1))
        ratios, directions = eigh(*self._scatters(X - self.mean_))
        self.ratios_ = ratios[::-1][: self.n_components]
        self.components_ = directions.T[::-1][: self.n_components]
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Descriptors [..., D] in the kept directions."""
        return (X - self.mean_) @ self.components_.T

    @abstractmethod
    def _scatters(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The scatter [D, D] to maximise and the one to whiten, of centred chunklets."""

    def _regular(self, scatter: np.ndarray) -> np.ndarray:
        mean_eigenvalue = np.trace(scatter) / len(scatter)
        return scatter + (self.ridge * mean_eigenvalue + 1e-12) * np.eye(len(scatter))


class RCA(ClutterSuppressor):
    """Relevant component analysis: the variation within chunklets becomes white noise."""

    def _scatters(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        within = X - X.mean(1, keepdims=True)
        return _covariance(X, X), self._regular(_covariance(within, within))


class CCA(ClutterSuppressor):
    """Canonical correlation analysis between the first view and the mean of the others.

    `ratios_` are the squared canonical correlations. The more views, the less of their backgrounds
    is left in that mean.
    """

    def _scatters(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first, rest = X[:, 0] - X[:, 0].mean(0), X[:, 1:].mean(1) - X[:, 1:].mean((0, 1))
        between = _covariance(first, rest)
        shared = between @ solve(self._regular(_covariance(rest, rest)), between.T, assume_a="pos")
        return shared, self._regular(_covariance(first, first))


def _covariance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    a, b = a.reshape(-1, a.shape[-1]), b.reshape(-1, b.shape[-1])
    return (a.T @ b).astype(float) / len(a)
