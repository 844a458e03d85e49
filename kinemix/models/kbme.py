"""The kernel BME: a mixture of experts between kernel principal components of input and pose.

This module reduces the input. The outputs are the codes of a `spaces.KernelPCASpace`, in which the
filter runs before that space carries means and variances back to joints.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from kinemix.models.arrays import Arrays, nest, part
from kinemix.models.bases import Basis, RBFBasis
from kinemix.models.bme import BayesianMixtureOfExperts
from kinemix.models.factored_bme import FactoredBME
from kinemix.models.kernel_map import KernelMap, fit_kernel_pca


@dataclass(eq=False)
class KernelPCABasis:
    """The inputs' leading kernel principal components. The other parameters are `RBFBasis`'s."""

    n_components: int = 96
    n_centres: int = 256
    width: float = 4.0

    def fit(self, X: np.ndarray) -> Self:
        self.map_ = fit_kernel_pca(X, self.n_components, RBFBasis(self.n_centres, self.width))
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.map_.transform(X)


@dataclass(eq=False)
class KernelBME(BayesianMixtureOfExperts):
    """A BME on a `KernelPCABasis`, which it keeps among its arrays."""

    basis: KernelPCABasis = field(default_factory=KernelPCABasis)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return super().to_arrays() | nest("inputs", self.basis.map_.to_arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays, basis: Basis | None = None) -> Self:
        model = super().from_arrays(arrays, KernelPCABasis())
        model.basis.map_ = KernelMap.from_arrays(part("inputs", arrays))
        return model


def load_experts(arrays: Arrays) -> BayesianMixtureOfExperts:
    """The inverse of `to_arrays` for a kernel BME, or any other with a linear basis."""
    if part("parts", arrays):
        return FactoredBME.from_arrays(arrays)
    return (KernelBME if part("inputs", arrays) else BayesianMixtureOfExperts).from_arrays(arrays)
