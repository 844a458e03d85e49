"""Smooth maps between vector spaces: sparse kernel regressions and kernel PCA."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kinemix.models.ard import CHUNK, fit_regression
from kinemix.models.arrays import Arrays
from kinemix.models.bases import RBFBasis
from kinemix.models.rows import chunks


@dataclass(frozen=True)
class KernelMap:
    """x -> `bias + x @ linear + kernels(x) @ weights`, in float32. Either term may be absent."""

    bias: np.ndarray  # [D]
    linear: np.ndarray | None = None  # [I, D]
    kernels: RBFBasis | None = None  # M of them
    weights: np.ndarray | None = None  # [M, D]

    def transform(self, X: np.ndarray) -> np.ndarray:
        """[..., D] for inputs [..., I]."""
        outputs = self.bias if self.linear is None else X @ self.linear + self.bias
        if self.kernels is None:
            return outputs
        return self.kernels.transform(X) @ self.weights + outputs

    def jacobian(self, X: np.ndarray, directions: np.ndarray | None = None) -> np.ndarray:
        """The derivatives [N, K, D] at inputs [N, I], along `directions` [K, I] or the axes."""
        directions = np.eye(X.shape[1], dtype=np.float32) if directions is None else directions
        slopes = np.zeros((len(X), len(directions), len(self.bias)), np.float32)
        if self.linear is not None:
            slopes += directions @ self.linear
        if self.kernels is not None:
            values = 2 * self.kernels.gamma_ * self.kernels.transform(X)[:, None]
            pulls = directions @ self.kernels.centres_.T - (X @ directions.T)[..., None]
            slopes += np.tensordot(values * pulls, np.asarray(self.weights), 1)
        return slopes

    def then(self, matrix: np.ndarray) -> "KernelMap":
        """This map followed by a product with `matrix` [D, E]."""
        bias, linear, weights = (
            None if term is None else (term @ matrix).astype(np.float32)
            for term in (self.bias, self.linear, self.weights)
        )
        return KernelMap(np.asarray(bias), linear, self.kernels, weights)

    def to_arrays(self) -> dict[str, np.ndarray]:
        terms = {"bias": self.bias, "linear": self.linear, "weights": self.weights}
        if self.kernels is not None:
            terms |= {"centres": self.kernels.centres_, "gamma": np.array(self.kernels.gamma_)}
        return {name: term for name, term in terms.items() if term is not None}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        kernels = None
        if "centres" in arrays:
            kernels = RBFBasis().place(arrays["centres"], float(arrays["gamma"]))
        return cls(arrays["bias"], arrays.get("linear"), kernels, arrays.get("weights"))


def fit_sparse_map(X: np.ndarray, Y: np.ndarray, kernels: RBFBasis) -> KernelMap:
    """A relevance vector machine from X [N, I] to Y [N, D], with a linear term for extrapolation.

    It starts with all of `kernels` and keeps those that survive pruning.
    """
    features = np.column_stack([X, kernels.fit(X).transform(X)]).astype(float)
    centre, offset = features.mean(0), Y.mean(0)
    fit = fit_regression(features - centre, Y - offset, max_iter=40)
    bias = (offset - centre @ fit.weights).astype(np.float32)
    linear, weights = np.split(fit.weights.astype(np.float32), [X.shape[1]])
    kept = np.isfinite(fit.precisions[X.shape[1] :])
    if not kept.any():
        return KernelMap(bias, linear)
    survivors = RBFBasis().place(kernels.centres_[kept].astype(np.float32), kernels.gamma_)
    return KernelMap(bias, linear, survivors, weights[kept])


def fit_pca(X: np.ndarray, n_components: int) -> KernelMap:
    """The projection of inputs [N, I] on their leading principal components."""
    axes = _leading(np.cov(X, rowvar=False), n_components)
    return KernelMap(-X.mean(0, dtype=float), np.eye(X.shape[1])).then(axes)


def fit_kernel_pca(X: np.ndarray, n_components: int, kernels: RBFBasis) -> KernelMap:
    """The projection of inputs [N, I] on their leading kernel principal components.

    Nyström's approximation spans the feature space by the centres of `kernels`, so every input
    takes part, in time linear in N. With all inputs as centres it is exact.
    """
    centres = kernels.fit(X).centres_
    kernels = RBFBasis().place(centres.astype(np.float32), kernels.gamma_)
    spectrum, vectors = np.linalg.eigh(kernels.transform(centres.astype(float)))
    sound = spectrum > 1e-7 * spectrum[-1]
    whitening = vectors[:, sound] / np.sqrt(spectrum[sound])
    mean, moments = np.zeros(len(centres)), np.zeros((len(centres), len(centres)))
    for rows in chunks(len(X), CHUNK):
        values = kernels.transform(X[rows]).astype(float)
        mean += values.sum(0) / len(X)
        moments += values.T @ values / len(X)
    covariance = whitening.T @ (moments - np.outer(mean, mean)) @ whitening
    axes = whitening @ _leading(covariance, n_components)
    return KernelMap(-mean, None, kernels, np.eye(len(centres))).then(axes)


def _leading(covariance: np.ndarray, count: int) -> np.ndarray:
    return np.linalg.eigh(covariance)[1][:, : -count - 1 : -1]
