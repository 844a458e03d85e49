"""scikit-learn's estimator conventions, without the second that it takes to import."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from kinemix.models.mixture import Mixture


@dataclass(eq=False)
class Estimator:
    """The fields of a subclass are its parameters; what `fit` learns ends in an underscore."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)}.")
        vars(self).update(params)
        return self


class MixtureRegressor(Estimator, ABC):
    """An estimator of a multimodal p(y | x)."""

    @abstractmethod
    def predict_mixture(self, X: np.ndarray) -> Mixture:
        """p(y | x) for inputs [..., I]."""

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The mean [..., D] of the most probable expert; averaging them would blend branches."""
        return self.predict_mixture(X).best()

    def score(self, X: np.ndarray, Y: np.ndarray) -> float:
        """The mean log density of outputs [N, D] given inputs [N, I]."""
        return float(posterior(self.predict_mixture(X), Y)[1].mean())


def posterior(
    mixture: Mixture, Y: np.ndarray, temperature: float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """Each mode's responsibility [N, K] for outputs [N, D], and their log densities [N].

    The modes' log-likelihoods are divided by `temperature`.
    """
    joint = np.log(mixture.weights + 1e-37) + mixture.mode_log_densities(Y) / temperature
    total = np.logaddexp.reduce(joint, axis=-1)
    return np.exp(joint - total[..., None]), total


def check_examples(X: np.ndarray, Y: np.ndarray, least: int) -> None:
    """Refuse anything but finite inputs [N, I] and outputs [N, D] with N >= `least`."""
    if X.ndim != 2 or Y.ndim != 2 or len(X) != len(Y):
        raise ValueError(f"Expected inputs [N, I] and outputs [N, D], not {X.shape} and {Y.shape}.")
    if len(X) < least:
        raise ValueError(f"At least {least} examples are needed, not {len(X)}.")
    if not (np.isfinite(X).all() and np.isfinite(Y).all()):
        raise ValueError("The examples contain NaN or infinity.")


def cluster(points: np.ndarray, count: int, seed: int | None) -> np.ndarray:
    """One-hot k-means memberships [N, count] of points [N, D], from which EM starts."""
    from sklearn.cluster import KMeans

    return np.eye(count)[KMeans(count, n_init=2, random_state=seed).fit_predict(points)]
