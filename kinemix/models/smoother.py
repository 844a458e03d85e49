"""Smoothing a sequence of mixtures: the best path through the modes, then a smooth curve on it."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from kinemix.models.mixture import MEMORY, Mixture, novelty, share_out

_JUMP = 9.0  # the most that a change of mode costs, in nats
_SPEED = 0.5  # scales per second by which a mode may move unpunished
_PIN_REACH = 1.0  # seconds for which a pin holds against the evidence


def choose_modes(
    time: np.ndarray,
    mixtures: Mixture,
    scales: np.ndarray,
    temperature: float,
    pins: Sequence[tuple[int, int]] = (),
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The likeliest path [N], each mode's probability [N, K], and the rows [N] that pins hold.

    A pin (row, mode) holds that mode, and its continuation both ways until it meets the free path.
    """
    steps = np.diff(time, prepend=time[0] - MEMORY)
    costs = (
        _mode_distances(mixtures.means, mixtures.variances, steps, _SPEED * scales) / temperature
    )
    links, gates = -np.minimum(costs, _JUMP), np.log(mixtures.weights + 1e-12)
    # A mode draws on the weight of all modes like it, so that a pose which several experts share
    # is neither outvoted on the path nor counted several times in the probabilities.
    backing = np.concatenate([share_out(links[1:] + gates[1:, None])[1][..., 0], gates[-1:]])
    evidence = (backing + 0.15 * gates) * novelty(steps)[:, None]
    path, ruling = decode(evidence, links)[0], np.zeros_like(evidence)
    pinned = np.zeros(len(time), bool)
    for row, mode in pins:
        for direction in (1, -1):
            at, held = row, mode
            while 0 <= at < len(time):
                # It lets go where the modes have drawn together, or the evidence has ruled it out.
                apart = np.abs((mixtures.means[at, held] - mixtures.means[at, path[at]]) / scales)
                if at == row:
                    at_first = apart.mean()
                ruled_out = (
                    abs(time[at] - time[row]) > _PIN_REACH and mixtures.weights[at, held] < 0.02
                )
                if at != row and (apart.mean() <= at_first / 3 or ruled_out):
                    break
                ruling[at] = np.where(np.arange(evidence.shape[1]) == held, 0, -1e3)
                pinned[at], at = True, at + direction
                if 0 <= at < len(time):
                    held = int(
                        (costs[at, held] if direction > 0 else costs[at + 1, :, held]).argmin()
                    )
    path = decode(evidence + ruling, links)[0] if pins else path
    evidence = gates + (novelty(steps)[:, None] - 1) * np.maximum(backing, gates)
    return path, decode(evidence + ruling, links)[1], pinned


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
