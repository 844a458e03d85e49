"""From evidence at each pixel to a mask whose outline follows the picture's edges."""

import cv2
import numpy as np
from numba import njit

_COHESION = 9.0  # the cost, in log odds, of cutting between two pixels of one colour
_LEAST_BOND, _EDGE = 0.7, 17.0  # what any cut costs, and the step in levels that halves the rest
_SWEEPS = 2
_f = np.float32


@njit(cache=True, nogil=True, fastmath=True)
def weigh(
    odds: np.ndarray, bins: np.ndarray, colours: np.ndarray, prior: np.ndarray, trust: np.ndarray
) -> np.ndarray:
    """All the evidence at each pixel, as log odds. The arrays are contiguous.

    Where the background is trusted, the `odds` against it lead. Where it has never been seen,
    there are only the odds of the pixel's bin in `colours`, and the `prior`.
    """
    evidence, places = np.empty(odds.size, _f), bins.reshape(-1)
    changes, priors, trusts = odds.reshape(-1), prior.reshape(-1), trust.reshape(-1)
    for i in range(len(evidence)):
        evidence[i] = colours[places[i]]
    for i in range(len(evidence)):
        # The odds level off, so that neighbours can still outvote one bright speck.
        known = min(changes[i], _f(2.5) + _f(0.1) * changes[i], _f(5)) + _f(0.5) * evidence[i]
        unknown = _f(0.9) * evidence[i]
        evidence[i] = priors[i] + unknown + trusts[i] * (known - unknown)
    return evidence.reshape(odds.shape)


def cut(odds: np.ndarray, planes: np.ndarray, plate: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """The most probable mask [h, w] uint8 of 0 and 1, by belief propagation on a Potts model.

    Cutting is cheap along edges of `planes`, unless the trusted `plate` has the same edge.
    """
    arrays = map(np.ascontiguousarray, (planes, plate, trust))
    down, across = _bonds(*arrays)
    across, rows = cv2.transpose(across), odds
    for _ in range(_SWEEPS):
        columns = _messages(rows, down)
        columns += odds
        along = cv2.transpose(_messages(cv2.transpose(columns), across))
        rows = odds + along
    return (columns > -along).view(np.uint8)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _bonds(planes: np.ndarray, plate: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """[2, h, w]: the cost of parting each pixel from the one below, and from the next one."""
    here, behind, known = planes.reshape(3, -1), plate.reshape(3, -1), trust.reshape(-1)
    bonds = np.zeros((2, trust.size), np.float32)
    for side in range(2):
        step = np.uint64(1 if side else trust.shape[1])
        for i in range(np.uint64(trust.size) - step):
            j = i + step
            b, g = _f(here[0, i]) - _f(here[0, j]), _f(here[1, i]) - _f(here[1, j])
            r = _f(here[2, i]) - _f(here[2, j])
            edge = g * g + _f(2) * ((r - g) * (r - g) + (b - g) * (b - g))
            b -= known[i] * (_f(behind[0, i]) - _f(behind[0, j]))
            g -= known[i] * (_f(behind[1, i]) - _f(behind[1, j]))
            r -= known[i] * (_f(behind[2, i]) - _f(behind[2, j]))
            edge = min(edge, g * g + _f(2) * ((r - g) * (r - g) + (b - g) * (b - g)))
            bonds[side, i] = _f(_LEAST_BOND) + _f(_COHESION) / (_f(1) + edge * _f(_EDGE**-2))
    return bonds.reshape(2, trust.shape[0], trust.shape[1])


@njit(cache=True, nogil=True, fastmath=True)
def _messages(odds: np.ndarray, bonds: np.ndarray) -> np.ndarray:
    """What the rest of its column tells each pixel: the exact max-product messages."""
    total, last = np.zeros_like(odds), len(odds) - 1
    down, up = np.zeros(odds.shape[1], _f), np.zeros(odds.shape[1], _f)
    for y in range(last):
        _pass_on(down, odds[y], bonds[y], total[y + 1])
        _pass_on(up, odds[last - y], bonds[last - y - 1], total[last - y - 1])
    return total


@njit(cache=True, nogil=True, fastmath=True)
def _pass_on(messages: np.ndarray, odds: np.ndarray, bonds: np.ndarray, total: np.ndarray) -> None:
    """Take the `messages` through a row of `odds`, and add them to the next row's `total`."""
    for x in range(len(messages)):
        message = min(max(messages[x] + odds[x], -bonds[x]), bonds[x])
        messages[x] = message
        total[x] += message
