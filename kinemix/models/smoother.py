"""Smoothing a sequence of mixtures: the best path through the modes, then a smooth curve on it."""

import numpy as np
from numba import njit

from kinemix.models.factored import FactoredMixture
from kinemix.models.mixture import MEMORY, Mixture, novelty, share_out, softmax

_JUMP = 9.0  # the most that a change of mode costs, in nats
_SPEED = 0.5  # scales per second by which a mode may move unpunished
_OWN_GATE = 0.15  # how much a mode's own weight adds on the path, which breaks ties


def choose_modes(
    time: np.ndarray, mixtures: Mixture, scales: np.ndarray, temperature: float
) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest path [N], and each mode's probability [N, K]."""
    steps, links = _transitions(time, mixtures, scales, temperature)
    gates = np.log(mixtures.weights + 1e-12)
    # A mode draws on the weight of all modes like it, so that a pose which several experts share
    # is neither outvoted on the path nor counted several times in the probabilities.
    backing = np.concatenate([share_out(links[1:] + gates[1:, None])[1][..., 0], gates[-1:]])
    path = decode((backing + _OWN_GATE * gates) * novelty(steps)[:, None], links)[0]
    evidence = gates + (novelty(steps)[:, None] - 1) * np.maximum(backing, gates)
    return path, decode(evidence, links)[1]


def smooth_links(time: np.ndarray, mixtures: FactoredMixture, scales: np.ndarray) -> np.ndarray:
    """The `links` [N, L, K, K] of `mixtures`, given all rows. Their weights are the trunk's so.

    A limb's modes form the filter's chain: each passes its weight on to the modes that continue
    it, and gains only by what is new in their support. An ambiguity that lasts is thus not decided
    by being seen many times.
    """
    links, marginals = np.empty(mixtures.links.shape, np.float32), mixtures.marginals() + 1e-12
    for limb in range(mixtures.links.shape[1]):
        powers = mixtures.parts.pooling[:, limb + 1]
        entries, weights = np.flatnonzero(powers), marginals[:, limb + 1]
        own = Mixture(weights, mixtures.means[..., entries], mixtures.variances[..., entries])
        steps, moves = _transitions(time, own, scales[entries], 1 / powers[entries].mean())
        shares, support = share_out(moves + np.log(weights)[:, None])
        fresh = novelty(steps)[:, None, None]
        moves = (
            np.log((1 - fresh) * np.exp(shares) + fresh * weights[:, None] + 1e-30)
            + fresh * support
        )
        start = np.where(np.arange(len(time))[:, None], 0.0, np.log(weights))
        gains = np.log(decode(start, moves)[1] / weights + 1e-30)
        links[:, limb] = softmax(np.log(mixtures.links[:, limb] + 1e-30) + gains[:, None])
    return links


def _transitions(
    time: np.ndarray, mixtures: Mixture, scales: np.ndarray, temperature: float
) -> tuple[np.ndarray, np.ndarray]:
    """Seconds [N] since the row before, and log potentials [N, K, K] from its modes to these."""
    steps = np.diff(time, prepend=time[0] - MEMORY)
    means, variances = (np.ascontiguousarray(a) for a in (mixtures.means, mixtures.variances))
    costs = _mode_distances(means, variances, steps, _SPEED * scales) / temperature
    return steps, -np.minimum(costs, _JUMP)


@njit(cache=True, fastmath=True, nogil=True)
def _mode_distances(
    means: np.ndarray, variances: np.ndarray, steps: np.ndarray, speed: np.ndarray
) -> np.ndarray:
    """Half the squared deviation [N, K, K] from each mode of the row before to each of this."""
    count, modes, size = means.shape
    out = np.zeros((count, modes, modes))
    for n in range(1, count):
        for a in range(modes):
            for b in range(modes):
                total = 0.0
                for d in range(size):
                    spread = (
                        variances[n - 1, a, d] + variances[n, b, d] + (speed[d] * steps[n]) ** 2
                    )
                    total += (means[n - 1, a, d] - means[n, b, d]) ** 2 / spread
                out[n, a, b] = total / 2
    return out


@njit(cache=True, nogil=True)
def decode(evidence: np.ndarray, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Viterbi path [N] and the marginals [N, K] of a chain.

    `evidence` [N, K] and `links` [N, K, K] (from the row before) are log potentials.
    """
    count, modes = evidence.shape
    best, forward = evidence.copy(), evidence.copy()
    backward, came = np.zeros((count, modes)), np.zeros((count, modes), np.int64)
    for n in range(1, count):
        for b in range(modes):
            top = total = rest = -np.inf
            for a in range(modes):
                if best[n - 1, a] + links[n, a, b] > top:
                    top, came[n, b] = best[n - 1, a] + links[n, a, b], a
                total = np.logaddexp(total, forward[n - 1, a] + links[n, a, b])
                later = count - n
                rest = np.logaddexp(
                    rest, links[later, b, a] + evidence[later, a] + backward[later, a]
                )
            best[n, b] += top
            forward[n, b] += total
            backward[count - n - 1, b] = rest
    path = np.full(count, np.argmax(best[-1]))
    for n in range(count - 1, 0, -1):
        path[n - 1] = came[n, path[n]]
    total = -np.inf
    for b in range(modes):
        total = np.logaddexp(total, forward[-1, b])
    return path, np.exp(forward + backward - total)


@njit(cache=True, fastmath=True, nogil=True)
def smooth(
    time: np.ndarray, means: np.ndarray, precisions: np.ndarray, density: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Positions and speeds [N, D] under white acceleration: the Rauch-Tung-Striebel smoother.

    Each entry is measured as `means` with `precisions` [N, D], 0 where it is missing; `density`
    [N, D] is the acceleration's in the step that ends at each row.
    """
    count, size = means.shape
    x, v = np.zeros((2, count, size))
    xx, xv, vv = np.zeros((3, count, size))
    for n in range(count):
        dt = time[n] - time[n - 1] if n else 0.0
        for d in range(size):
            if n == 0:
                p, s, a, b, c = float(means[0, d]), 0.0, 100.0, 0.0, 4.0
            else:
                q, c = density[n, d], vv[n - 1, d]
                p, s = x[n - 1, d] + dt * v[n - 1, d], v[n - 1, d]
                a = xx[n - 1, d] + dt * (2 * xv[n - 1, d] + dt * c) + q * dt**3 / 3
                b, c = xv[n - 1, d] + dt * c + q * dt**2 / 2, c + q * dt
            keep = 1 / (1 + a * precisions[n, d])
            pull = precisions[n, d] * keep
            x[n, d], v[n, d] = p + a * pull * (means[n, d] - p), s + b * pull * (means[n, d] - p)
            xx[n, d], xv[n, d], vv[n, d] = a * keep, b * keep, c - b * b * pull
    for n in range(count - 2, -1, -1):
        dt = time[n + 1] - time[n]
        for d in range(size):
            q = density[n + 1, d]
            e, f = xx[n, d] + dt * xv[n, d], xv[n, d] + dt * vv[n, d]
            a, b, c = e + dt * f + q * dt**3 / 3, f + q * dt**2 / 2, vv[n, d] + q * dt
            dx, dv = x[n + 1, d] - x[n, d] - dt * v[n, d], v[n + 1, d] - v[n, d]
            first, second = (c * dx - b * dv) / (a * c - b * b), (a * dv - b * dx) / (a * c - b * b)
            x[n, d] += e * first + xv[n, d] * second
            v[n, d] += f * first + vv[n, d] * second
    return x, v
