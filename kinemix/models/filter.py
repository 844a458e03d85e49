"""The discriminative filter: five Gaussian modes, carried through p(x_t | x_t-1, r_t).

That conditional is a mixture of experts which are linear in the previous state: each is an expert
of p(x_t | r_t) times the motion model, with a gate that also falls as the two disagree. So it
takes any time step, and cannot learn to copy the previous pose and drift.

The motion model may depend on r_t too: given the speed and acceleration that r_t shows, the filter
smooths a swinging limb without falling behind it.
"""

from dataclasses import astuple, dataclass

import numpy as np
from numba import njit

from kinemix.models.mixture import LONGEST_GAP, MEMORY, Mixture, novelty

# A mode's rows: the mean and covariance of position and speed, and the experts' own variance.
_X, _V, _XX, _XV, _VV, _ERROR = range(6)
_NO_RATES = np.zeros((2, 0))


@dataclass(frozen=True)
class Dynamics:
    """Each entry moves under white acceleration, in units of its scale."""

    calm: float = 0.025  # the acceleration's density at rest, per s^3
    agility: float = 10.0  # what the squared speed adds to that, per s
    noise: float = 0.03  # seconds for which an expert's error lasts
    renewal: float = 0.15  # the share of weight that starts afresh from p(x|r), per s
    speed_error: float = 7.0  # a given speed's, per s, in units of the experts' error
    speed_share: float = 0.3  # and as a share of that speed


class MixtureFilter:
    """Filters mixtures of K modes over entries whose units are `scales` [D].

    `temperature` entries count as one piece of evidence when modes are compared.
    """

    def __init__(
        self, scales: np.ndarray, temperature: float, dynamics: Dynamics = Dynamics()
    ) -> None:
        self._scales = scales.astype(float)
        self._constants = np.array([*astuple(dynamics), temperature], float)
        self._time = -np.inf
        self.shares = np.zeros(0)  # [K] the experts' probabilities after the last step
        self._weights, self._modes = np.zeros(0), np.zeros((0, 6, len(scales)))

    def reset(self) -> None:
        """Start afresh at the next step."""
        self._time = -np.inf

    def step(self, time: float, experts: Mixture, rates: np.ndarray | None = None) -> Mixture:
        """Take p(x|r) at `time`, and return the posterior with its heaviest mode first.

        `rates` [2, L] are the speed and acceleration of the first L entries, if they are known.
        The variances add the experts' to the filter's own, since their errors last.
        """
        elapsed = float(time - self._time)
        if elapsed > LONGEST_GAP:
            elapsed, self._weights, self._modes = MEMORY, self._weights[:0], self._modes[:0]
        self._time = time
        given = (
            experts.weights,
            experts.means,
            experts.variances,
            _NO_RATES if rates is None else rates,
        )
        self._weights, self._modes, self.shares = _step(
            self._weights,
            self._modes,
            tuple([np.ascontiguousarray(array, float) for array in given]),
            elapsed,
            float(novelty(elapsed)),
            self._scales,
            self._constants,
        )
        return Mixture(
            self._weights, self._modes[:, _X].copy(), self._modes[:, _ERROR] + self._modes[:, _XX]
        )


@njit(cache=True, nogil=True)
def _step(
    weights: np.ndarray,
    modes: np.ndarray,
    given: tuple[np.ndarray, ...],
    elapsed: float,
    new: float,
    scales: np.ndarray,
    constants: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The next weights and modes, and the experts' shares."""
    gates, means, variances, rates = given
    calm, agility, noise, renewal, speed_error, speed_share, temperature = constants
    _predict(modes, elapsed, scales, calm, agility)
    _steer(modes, elapsed, rates, noise / elapsed, speed_error, speed_share)
    misfits, candidates = _update(modes, means, variances, noise / elapsed, scales)
    chances, shares = _weigh(weights, gates, misfits / temperature, new, renewal * elapsed)
    weights, modes = _reduce(chances, candidates, len(means))
    return weights, modes, shares


@njit(cache=True, nogil=True)
def _weigh(
    weights: np.ndarray, gates: np.ndarray, misfits: np.ndarray, new: float, renewal: float
) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities [I * K + K] of `_update`'s candidates, and of each expert [K].

    A mode shares its weight out among the experts that continue it. Their support for it counts
    as far as the frame is `new`.
    """
    modes, count = misfits.shape
    logits, top = np.empty((modes + 1) * count), -np.inf
    for i in range(modes + 1):
        support = -np.inf
        for k in range(count):
            logits[i * count + k] = np.log(gates[k] + 1e-30) - (misfits[i, k] if i < modes else 0)
            support = np.logaddexp(support, logits[i * count + k])
        for k in range(count):
            logits[i * count + k] += np.log((weights[i] if i < modes else renewal) + 1e-300)
            logits[i * count + k] += (new - 1) * support
            top = max(top, logits[i * count + k])
    chances, shares = np.exp(logits - top) + 1e-100, np.zeros(count)
    for c in range(len(chances)):
        shares[c % count] += chances[c]
    return chances / shares.sum(), shares / shares.sum()


@njit(cache=True, fastmath=True, nogil=True)
def _predict(modes: np.ndarray, dt: float, scales: np.ndarray, calm: float, agility: float) -> None:
    for i in range(len(modes)):
        m = modes[i]
        for d in range(len(scales)):
            q = calm * scales[d] ** 2 + agility * m[_V, d] ** 2
            m[_X, d] += dt * m[_V, d]
            m[_XX, d] += dt * (2 * m[_XV, d] + dt * m[_VV, d]) + q * dt**3 / 3
            m[_XV, d] += dt * m[_VV, d] + q * dt**2 / 2
            m[_VV, d] += q * dt


@njit(cache=True, fastmath=True, nogil=True)
def _steer(
    modes: np.ndarray, dt: float, rates: np.ndarray, noise: float, error: float, share: float
) -> None:
    """Add the acceleration in `rates` to a prediction, and take their speed as a measurement."""
    for i in range(len(modes)):
        m = modes[i]
        for d in range(rates.shape[1]):
            speed, push = rates[0, d], dt * rates[1, d]
            variance = noise * (error**2 * m[_ERROR, d] + (share * speed) ** 2)
            precision, surprise = 1 / (m[_VV, d] + variance), speed - m[_V, d] - push
            m[_X, d] += dt * push / 2 + m[_XV, d] * precision * surprise
            m[_V, d] += push + m[_VV, d] * precision * surprise
            m[_XX, d] -= m[_XV, d] ** 2 * precision
            m[_XV, d] *= variance * precision
            m[_VV, d] *= variance * precision


@njit(cache=True, fastmath=True, nogil=True)
def _update(
    modes: np.ndarray, means: np.ndarray, variances: np.ndarray, noise: float, scales: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Misfits [I, K], and candidates [I * K + K]: each mode with each expert, then each alone."""
    count, size = means.shape
    misfits = np.zeros((len(modes), count))
    out = np.zeros(((len(modes) + 1) * count, 6, size))
    for k in range(count):
        alone = out[len(modes) * count + k]
        for d in range(size):
            alone[_X, d], alone[_XX, d] = means[k, d], noise * variances[k, d]
            alone[_VV, d], alone[_ERROR, d] = scales[d] ** 2, variances[k, d]
        for i in range(len(modes)):
            m, new, misfit = modes[i], out[i * count + k], 0.0
            for d in range(size):
                surprise = means[k, d] - m[_X, d]
                precision = 1 / (m[_XX, d] + noise * variances[k, d])
                gain, push = m[_XX, d] * precision, m[_XV, d] * precision
                new[_X, d], new[_V, d] = m[_X, d] + gain * surprise, m[_V, d] + push * surprise
                new[_XX, d], new[_XV, d] = (1 - gain) * m[_XX, d], (1 - gain) * m[_XV, d]
                new[_VV, d], new[_ERROR, d] = m[_VV, d] - push * m[_XV, d], variances[k, d]
                misfit += surprise**2 / (m[_XX, d] + m[_ERROR, d] + variances[k, d])
            misfits[i, k] = misfit / 2
    return misfits, out


@njit(cache=True, fastmath=True, nogil=True)
def _reduce(
    weights: np.ndarray, candidates: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Merge candidates into `count` modes with the same moments, the heaviest first.

    Seeds are picked by weight times distance from the seeds before, which keeps distinct modes
    alive where picking by weight alone would give five copies of the best.
    """
    total, size = len(weights), candidates.shape[2]
    nearest, owner = np.full(total, 1e9), np.zeros(total, np.int64)
    for group in range(count):
        seed = np.argmax(weights * nearest)
        for c in range(total):
            distance = 1e-30
            for d in range(size):
                apart = candidates[c, _X, d] - candidates[seed, _X, d]
                distance += apart**2 / candidates[seed, _ERROR, d]
            if c == seed or distance < nearest[c]:
                nearest[c], owner[c] = 0.0 if c == seed else distance, group
    mass = np.zeros(count)
    for c in range(total):
        mass[owner[c]] += weights[c]
    rank, ranked = np.zeros(count, np.int64), np.zeros(count)
    for a in range(count):
        for b in range(count):
            rank[a] += mass[b] > mass[a] or (mass[b] == mass[a] and b < a)
        ranked[rank[a]] = mass[a] / mass.sum()
    modes = np.zeros((count, 6, size))
    for c in range(total):
        m, share = modes[rank[owner[c]]], weights[c] / mass[owner[c]]
        for row in range(6):
            for d in range(size):
                m[row, d] += share * candidates[c, row, d]
    for c in range(total):
        m, share = modes[rank[owner[c]]], weights[c] / mass[owner[c]]
        for d in range(size):
            dx, dv = candidates[c, _X, d] - m[_X, d], candidates[c, _V, d] - m[_V, d]
            m[_XX, d] += share * dx * dx
            m[_XV, d] += share * dx * dv
            m[_VV, d] += share * dv * dv
    return ranked, modes
