"""From evidence at each pixel to a mask whose outline follows the picture's edges."""

import cv2
import numpy as np
from numba import njit

from kinemix.core.cues.silhouette.blobs import grow

_BINS = 16  # of brightness and of two colour differences
_STEPS = np.arange(-255, 256)
_TINTS = np.clip(_BINS / 2 + 3.2 * np.arcsinh(_STEPS / 12), 0, _BINS - 1).astype(np.uint16)
_BLUR = np.exp(-(np.subtract.outer(np.arange(_BINS), np.arange(_BINS)) ** 2), dtype=np.float32)
_COHESION = 9.0  # the cost, in log odds, of cutting between two pixels of one colour
_LEAST_BOND, _EDGE = 0.7, 17.0  # what any cut costs, and the step in levels that halves the rest
_SWEEPS = 2
_TELLING = 3.0  # log odds that a colour gives at most
_DOUBTFUL = 0.05  # the weight in a palette of pixels that may be shadow
_AROUND = 1, 7  # pixels from a mask between which the scene's colours are taken
_f = np.float32


def colour_bins(planes: np.ndarray) -> np.ndarray:
    """Each pixel's bin [h, w] in a palette."""
    return _bin(np.ascontiguousarray(planes), _TINTS)


def palette(bins: np.ndarray, where: np.ndarray) -> np.ndarray:
    """How many pixels of each colour lie `where` [h, w]."""
    return _count(bins, np.ascontiguousarray(where).view(np.uint8))


def empty_palette() -> np.ndarray:
    return np.zeros(_BINS**3, np.float32)


def colour_odds(person: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """For each bin, the log odds that its colour comes from one palette and not the other."""
    counts = _BLUR @ np.array([person, scene], np.float32).reshape(2, _BINS, _BINS, _BINS) @ _BLUR
    counts = (_BLUR @ counts.reshape(2, _BINS, -1)).reshape(2, -1)
    shares = counts / (counts.sum(1, keepdims=True) + 1) + _f(1e-4)
    return np.clip(np.log(shares[0] / shares[1]), -_TELLING, _TELLING)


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


def person_colours(bins: np.ndarray, mask: np.ndarray, sure: np.ndarray) -> np.ndarray:
    """The palette of a mask. Doubtful pixels count for little, or mistakes would feed on it."""
    return palette(bins, mask & sure) + _DOUBTFUL * palette(bins, mask)


def scene_colours(bins: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The palette of what lies just around a mask."""
    return palette(bins, grow(mask, _AROUND[1]) - grow(mask, _AROUND[0]))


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


@njit(cache=True, nogil=True)
def _bin(planes: np.ndarray, tints: np.ndarray) -> np.ndarray:
    levels, bins = planes.reshape(3, -1), np.empty(planes[0].size, np.uint16)
    for i in range(len(bins)):
        b, g, r = np.int64(levels[0, i]), np.int64(levels[1, i]), np.int64(levels[2, i])
        light = (b + g + g + r) * _BINS // 1024
        red, blue = tints[np.uint64(255 + r - g)], tints[np.uint64(255 + b - g)]
        bins[i] = (light * _BINS + red) * _BINS + blue
    return bins.reshape(planes.shape[1:])


@njit(cache=True, nogil=True)
def _count(bins: np.ndarray, where: np.ndarray) -> np.ndarray:
    counts = np.zeros(_BINS**3, np.float32)
    for y in range(bins.shape[0]):
        for x in range(bins.shape[1]):
            if where[y, x]:
                counts[bins[y, x]] += 1
    return counts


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
