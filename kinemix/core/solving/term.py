"""The one form that every term of the solver takes."""

from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from kinemix.core.body.skeleton import BODY

EYE = len(BODY)  # the camera's place follows the body's joints, as if it were one more
ONE = np.eye(EYE + 1)  # `ONE[j]` as weights picks out joint j


@dataclass(frozen=True)
class Term:
    """C residuals of three components at each of K knots.

        residual = axes @ (derivative of (weights @ joints) - targets)
        cost = shares * loss(|residual|^2)

    A row of `axes` is a direction over the deviation that is tolerated along it; a row of zeros
    leaves that direction free. The arrays are the term's own, and may be written to.
    """

    weights: np.ndarray  # [1 or K, C, J + 1] on the joints and the eye
    targets: np.ndarray  # [K, C, 3] in the world: m, m/s or m/s^2
    axes: np.ndarray  # [K, C, 3, 3]
    shares: np.ndarray  # [K, C] how many independent observations each residual counts as
    order: int = 0  # of the derivative in time: 1 looks back one knot, and 2 both ways
    robust: float = np.inf  # deviations at which a Cauchy loss halves the weight
    one_sided: bool = False  # whether only residuals whose first component is negative count

    @classmethod
    def of(cls, weights: np.ndarray, targets: Any, axes: Any, shares: Any, **kind: Any) -> Self:
        """A term from arrays that broadcast; `shares` [K, 1 or C] tells how many knots it has."""
        weights = np.ascontiguousarray(weights if weights.ndim == 3 else weights[None], float)
        shape = len(shares), weights.shape[1]
        full = np.empty((*shape, 3)), np.empty((*shape, 3, 3)), np.empty(shape)
        full[0][:], full[1][:], full[2][:] = targets, axes, shares
        return cls(weights, *full, **kind)

    @classmethod
    def tangent(
        cls,
        weights: np.ndarray,
        joints: np.ndarray,
        residuals: np.ndarray,
        slopes: np.ndarray,
        shares: np.ndarray,
        **kind: Any,
    ) -> Self:
        """The linearisation at `joints` of scalar `residuals` [K, C] with `slopes` [K, C, 3]."""
        back = slopes * (residuals / ((slopes * slopes).sum(-1) + 1e-12))[..., None]
        axes = np.zeros((*slopes.shape, 3))
        axes[..., 0, :] = slopes
        return cls.of(weights, weights @ joints - back, axes, shares, **kind)

    def __getitem__(self, knots: Any) -> Self:
        weights = self.weights if len(self.weights) == 1 else self.weights[knots]
        own = {name: getattr(self, name)[knots] for name in ("targets", "axes", "shares")}
        return replace(self, weights=weights, **own)

    def at(self, joints: np.ndarray) -> "Term":
        return self


class Linearisable(Protocol):
    """A `Term`, or anything that becomes one near given joints."""

    @property
    def order(self) -> int: ...

    def at(self, joints: np.ndarray) -> Term:
        """The term that is right at `joints` [K, J + 1, 3], and to first order around them."""

    def __getitem__(self, knots: Any) -> Self: ...


def along(directions: np.ndarray, deviations: Any) -> np.ndarray:
    """`axes` [..., 3, 3] from the columns of `directions`, with `deviations` [..., 3]."""
    return directions.swapaxes(-1, -2) / np.asarray(deviations)[..., None]
