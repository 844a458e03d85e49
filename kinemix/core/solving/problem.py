"""Robust Gauss-Newton on a trajectory. The normal equations are banded, so the cost is linear."""

from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
from numba import njit

from kinemix.core.solving import banded
from kinemix.core.solving.term import Linearisable, Term

# Robust losses start this many times wider than they end, since the start is far from the answer.
WIDENING = (5.0, 2.0, 1.0)
_DAMPING = 1e-2  # per square metre; keeps the equations definite where no term has a say
_HELD = 1e12  # per square metre


@dataclass
class Problem:
    """The joints at K knots of one unbroken motion, and the terms that they should meet.

    The unknowns are shifts of P points per knot, which move the joints by `link @ shifts`.
    """

    time: np.ndarray  # [K] seconds
    joints: np.ndarray  # [K, J + 1, 3] where to start; the last is the eye
    link: np.ndarray  # [J + 1, P]
    terms: dict[str, Linearisable]
    held: list[int] = field(default_factory=list)  # knots that stay where they start

    def solve(self, widening: tuple[float, ...] = WIDENING) -> np.ndarray:
        """The joints [K, J + 1, 3] after one step for each width of the robust losses."""
        joints = self.joints
        for width in widening:
            system = Linearised(self, joints, width)
            joints = joints - self.link @ system.solve(system.gradient)
            del system  # the next band takes its place, and not fresh pages
        return joints

    def costs(self, joints: np.ndarray) -> np.ndarray:
        """The cost [K] at each knot."""
        total = np.zeros(len(joints))
        for source in self.terms.values():
            term = source.at(joints)
            residuals = self.residuals(term, joints)
            squares = (residuals**2).sum(-1) * ~(term.one_sided & (residuals[..., 0] > 0))
            if np.isfinite(term.robust):
                squares = term.robust**2 * np.log1p(squares / term.robust**2)
            total += (term.shares * squares).sum(1)
        return total

    def residuals(self, term: Term, joints: np.ndarray) -> np.ndarray:
        """[K, C, 3]"""
        stencil = self.stencils[term.order]
        return _residuals(joints, term.weights, stencil, term.targets, term.axes, term.shares)

    def frames(self, knots: np.ndarray) -> "Problem":
        """Those knots, which may repeat, as unrelated poses: without the terms that span time."""
        terms = {name: term[knots] for name, term in self.terms.items() if term.order == 0}
        return Problem(np.arange(len(knots), dtype=float), self.joints[knots], self.link, terms)

    @cached_property
    def stencils(self) -> np.ndarray:
        return stencils(self.time)


class Linearised:
    """A problem's normal equations at `joints`, for the cost halved."""

    def __init__(self, problem: Problem, joints: np.ndarray, width: float = 1.0) -> None:
        self._problem, self._shape = problem, (len(joints), problem.link.shape[1], 3)
        self.gradient = np.zeros(self._shape)  # [K, P, 3]
        self.terms = {name: source.at(joints) for name, source in problem.terms.items()}
        self.residuals: dict[str, np.ndarray] = {}  # [K, C, 3]
        self.trust: dict[str, np.ndarray] = {}  # [K, C] the shares, as the losses reweight them
        self._linked = {name: term.weights @ problem.link for name, term in self.terms.items()}
        reach = max(_reach(self._linked[name], term.order) for name, term in self.terms.items())
        self.band = np.zeros((self.gradient.size, min(reach + 1, self.gradient.size)))
        for name, term in self.terms.items():
            residuals = self.residuals[name] = problem.residuals(term, joints)
            self.trust[name] = _trust(residuals, term.shares, width * term.robust, term.one_sided)
            self._add(name, residuals, self.gradient, self.band)
        diagonal = self.band.reshape(len(joints), -1, self.band.shape[1])[..., 0]
        diagonal += _DAMPING
        diagonal[problem.held] += _HELD

    def pull(self, name: str, residuals: np.ndarray) -> np.ndarray:
        """The gradient [K, P, 3] that the named term would have with these `residuals`."""
        gradient = np.zeros(self._shape)
        self._add(name, residuals, gradient, np.zeros((0, 0)))
        return gradient

    def blocks(self, knots: int = 1) -> np.ndarray:
        """The Hessian's blocks [K / knots, 3 P knots, 3 P knots] along its diagonal."""
        size, width = knots * self.gradient[0].size, self.band.shape[1]
        column, below = _lower(size)
        band = self.band.reshape(-1, size, width)
        return band[:, column, np.minimum(below, width - 1)] * (below < width)

    def solve(self, gradients: np.ndarray) -> np.ndarray:
        """The inverse Hessian times `gradients` [..., K, P, 3]. This uses `band` up."""
        steps = gradients.copy()
        banded.factorise(self.band)
        banded.substitute(self.band, steps.reshape(-1, len(self.band)))
        return steps

    def _add(
        self, name: str, residuals: np.ndarray, gradient: np.ndarray, band: np.ndarray
    ) -> None:
        term, trust = self.terms[name], self.trust[name]
        stencil = self._problem.stencils[term.order]
        _accumulate(
            self._linked[name], stencil, term.axes, trust, residuals, gradient.ravel(), band
        )


@cache
def _lower(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each entry of a symmetric matrix is in the lower banded form."""
    a, b = np.indices((size, size))
    return np.minimum(a, b), np.abs(a - b)


def stencils(time: np.ndarray) -> np.ndarray:
    """[3, K, 3]: each derivative at each knot, from the knot before, itself and the next.

    It is all zeros where a knot is missing.
    """
    table, rate = np.zeros((3, len(time), 3)), 1 / np.diff(time)
    table[0, :, 1] = 1
    table[1, 1:, 0], table[1, 1:, 1] = -rate, rate
    across = 2 / (time[2:] - time[:-2])
    table[2, 1:-1, 0], table[2, 1:-1, 2] = across * rate[:-1], across * rate[1:]
    table[2, :, 1] = -table[2].sum(1)
    return table


def derivative(time: np.ndarray, values: np.ndarray, order: int) -> np.ndarray:
    """The derivative of `values` [K, C, 3], as the terms take it."""
    before, own, after = stencils(time)[order].T[..., None, None]
    result = own * values
    result[1:] += before[1:] * values[:-1]
    result[:-1] += after[:-1] * values[1:]
    return result


@njit(cache=True, nogil=True)
def _reach(linked: np.ndarray, order: int) -> int:
    """How far from the diagonal a term with weights `linked` [1 or K, C, P] writes."""
    points, widest = linked.shape[2], 0
    for k in range(linked.shape[0]):
        for c in range(linked.shape[1]):
            first = -1
            for p in range(points):
                if abs(linked[k, c, p]) > 1e-9:
                    first = p if first < 0 else first
                    widest = max(widest, p - first)
    return 3 * (order * points + widest) + 2


@njit(cache=True, fastmath=True, nogil=True)
def _residuals(
    joints: np.ndarray,
    weights: np.ndarray,
    stencil: np.ndarray,
    targets: np.ndarray,
    axes: np.ndarray,
    shares: np.ndarray,
) -> np.ndarray:
    out = np.zeros(targets.shape)
    for k in range(targets.shape[0]):
        row = min(k, len(weights) - 1)
        for c in range(targets.shape[1]):
            if shares[k, c] == 0 or stencil[k, 1] == 0:
                continue
            x, y, z = -targets[k, c, 0], -targets[k, c, 1], -targets[k, c, 2]
            for j in range(weights.shape[2]):
                if weights[row, c, j] != 0:
                    for s in range(3):
                        if stencil[k, s] != 0:
                            factor, at = weights[row, c, j] * stencil[k, s], k + s - 1
                            x += factor * joints[at, j, 0]
                            y += factor * joints[at, j, 1]
                            z += factor * joints[at, j, 2]
            for a in range(3):
                out[k, c, a] = axes[k, c, a, 0] * x + axes[k, c, a, 1] * y + axes[k, c, a, 2] * z
    return out


@njit(cache=True, nogil=True)
def _trust(residuals: np.ndarray, shares: np.ndarray, robust: float, one_sided: bool) -> np.ndarray:
    out = np.zeros(shares.shape)
    for k in range(shares.shape[0]):
        for c in range(shares.shape[1]):
            x, y, z = residuals[k, c, 0], residuals[k, c, 1], residuals[k, c, 2]
            if not (one_sided and x >= 0):
                out[k, c] = shares[k, c] / (1 + (x * x + y * y + z * z) / robust**2)
    return out


@njit(cache=True, fastmath=True, nogil=True)
def _accumulate(
    linked: np.ndarray,
    stencil: np.ndarray,
    axes: np.ndarray,
    trust: np.ndarray,
    residuals: np.ndarray,
    gradient: np.ndarray,
    band: np.ndarray,
) -> None:
    """Add one term to the `gradient` and, unless it is empty, to the Hessian's `band`."""
    points = linked.shape[2]
    # Unsigned indices spare Numba the test for negative ones, which is half the time here.
    places, factors, block = np.empty(3 * points, np.uint64), np.empty(3 * points), np.empty(9)
    flat, width, one = band.reshape(band.size), np.uint64(band.shape[1]), np.uint64(1)
    for k in range(trust.shape[0]):
        row = min(k, len(linked) - 1)
        for c in range(trust.shape[1]):
            if trust[k, c] == 0:
                continue
            count = 0
            for s in range(3):
                if stencil[k, s] != 0:
                    for p in range(points):
                        if abs(linked[row, c, p]) > 1e-9:
                            places[count] = 3 * ((k + s - 1) * points + p)
                            factors[count] = stencil[k, s] * linked[row, c, p]
                            count += 1
            for a in range(3):
                x, y, z = axes[k, c, 0, a], axes[k, c, 1, a], axes[k, c, 2, a]
                miss = x * residuals[k, c, 0] + y * residuals[k, c, 1] + z * residuals[k, c, 2]
                for m in range(count):
                    gradient[places[m] + np.uint64(a)] += factors[m] * trust[k, c] * miss
                for b in range(3):
                    inner = x * axes[k, c, 0, b] + y * axes[k, c, 1, b] + z * axes[k, c, 2, b]
                    block[3 * a + b] = trust[k, c] * inner
            for m in range(count if width else 0):
                for n in range(m, count):
                    both, corner = factors[m] * factors[n], places[m] * (width - one) + places[n]
                    for a in range(3):
                        for b in range(3):
                            if n > m or b >= a:
                                at = corner + np.uint64(a) * (width - one) + np.uint64(b)
                                flat[at] += both * block[3 * a + b]
