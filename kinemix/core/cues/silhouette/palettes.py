"""Colour histograms, called palettes, of people and of the scene around them."""

import numpy as np
from numba import njit

from kinemix.core.cues.silhouette.blobs import grow

_BINS = 16  # of brightness and of two colour differences
_STEPS = np.arange(-255, 256)
_TINTS = np.clip(_BINS / 2 + 3.2 * np.arcsinh(_STEPS / 12), 0, _BINS - 1).astype(np.uint16)
_BLUR = np.exp(-(np.subtract.outer(np.arange(_BINS), np.arange(_BINS)) ** 2), dtype=np.float32)
_TELLING = 3.0  # log odds that a colour gives at most
_DOUBTFUL = 0.05  # the weight in a palette of pixels that may be shadow
_AROUND = 1, 7  # pixels from a mask between which the scene's colours are taken
_UNSEEN = np.float32(1e-4)  # the share that every colour has of any palette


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
    shares = counts / (counts.sum(1, keepdims=True) + 1) + _UNSEEN
    return np.clip(np.log(shares[0] / shares[1]), -_TELLING, _TELLING)


def person_colours(bins: np.ndarray, mask: np.ndarray, sure: np.ndarray) -> np.ndarray:
    """The palette of a mask. Doubtful pixels count for little, or mistakes would feed on it."""
    return palette(bins, mask & sure) + _DOUBTFUL * palette(bins, mask)


def scene_colours(bins: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The palette of what lies just around a mask."""
    return palette(bins, grow(mask, _AROUND[1]) - grow(mask, _AROUND[0]))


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
