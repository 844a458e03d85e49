"""Basis functions learned by gradient descent: a residual network."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from kinemix.models.rowwise import PackedMatrix


def forward(weights: Mapping[str, Any], inputs: Any) -> Any:
    """Features [N, F] of inputs [N, D]. Only operators are used, so JAX arrays work too."""
    hidden = inputs @ weights["in"] + weights["in_bias"]
    for block in range(sum(name.startswith("down") for name in weights)):
        squares = (hidden * hidden).sum(-1, keepdims=True)
        normal = hidden * (squares / hidden.shape[-1] + 1e-4) ** -0.5
        inner = normal @ weights[f"up{block}"] + weights[f"bias{block}"]
        # A smooth rectifier, so that poses change smoothly with the picture.
        hidden = hidden + (inner + (inner * inner + 0.25) ** 0.5 - 0.5) @ weights[f"down{block}"]
    return hidden @ weights["out"]


class LearnedBasis:
    """Standardises a descriptor and passes it through `forward`."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays = {name: np.asarray(value, np.float32) for name, value in arrays.items()}

    @property
    def shape(self) -> tuple[int, int, int]:
        """The network's width, its number of blocks, and that of its features."""
        width, features = self.arrays["out"].shape
        return width, sum(name.startswith("down") for name in self.arrays), features

    def fit(self, X: np.ndarray) -> "LearnedBasis":
        """Do nothing: `kinemix.training.basis` learns the weights."""
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        weights = self._packed if X.ndim == 1 else self.arrays
        return forward(weights, (X - self.arrays["centre"]) / self.arrays["scale"])

    @cached_property
    def _packed(self) -> dict[str, Any]:
        return {name: PackedMatrix(a) if a.ndim == 2 else a for name, a in self.arrays.items()}

    def widened(self, size: int) -> "LearnedBasis":
        """The same functions of a descriptor that has grown to `size` entries at its end."""
        arrays, more = self.arrays, (0, size - len(self.arrays["centre"]))
        padded = {
            "centre": np.pad(arrays["centre"], more),
            "scale": np.pad(arrays["scale"], more, constant_values=1),
            "in": np.pad(arrays["in"], (more, (0, 0))),
        }
        return LearnedBasis(arrays | padded)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Matrices go to half precision, which training has already rounded them to."""
        return {
            name: value.astype(np.float16) if value.ndim == 2 else value
            for name, value in self.arrays.items()
        }
